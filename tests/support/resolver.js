const { createSocket } = require("node:dgram");

/** Answers every question for an address with 192.0.2.77. */
function resolver(address) {
  const socket = createSocket("udp4", (query, from) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const isForAddress = question.readUint16BE(question.length - 4) === 1;
    const header = Buffer.from([query[0], query[1], 0x81, 0x80, 0, 1, 0, Number(isForAddress), 0, 0, 0, 0]);
    const answer = Buffer.from(isForAddress ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 30, 0, 4, 192, 0, 2, 77] : []);
    socket.send(Buffer.concat([header, question, answer]), from.port, from.address);
  });
  return socket.bind(53, address);
}

module.exports = { resolver };
