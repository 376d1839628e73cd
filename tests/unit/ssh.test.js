const assert = require("node:assert/strict");
const { once } = require("node:events");
const { mock } = require("node:test");
const { Server } = require("ssh2");
const { createSshKey } = require("../../dist/providers/dynamic/ssh-keys");
const { SshConnection } = require("../../dist/remote/ssh");

describe("SSH", function () {
  this.timeout(10_000);
  const [hostKey, otherKey, { privateKey }] = [createSshKey(), createSshKey(), createSshKey()];
  let server, clients, logins, commands, answer;

  const open = (...keys) =>
    SshConnection.open({
      host: "127.0.0.1",
      port: server.address().port,
      privateKey,
      hostKeys: keys.map(({ publicKey }) => publicKey),
    });

  function serve(accept, _reject, { command }) {
    const channel = accept();
    let input = "";
    channel.on("data", (data) => (input += data));
    channel.on("end", () => {
      commands.push({ command, input });
      if (answer.hangs) return;
      const { status = 0, stdout = "", stderr = "" } = answer;
      if (stdout) channel.write(stdout);
      if (stderr) channel.stderr.write(stderr);
      channel.exit(status);
      channel.end();
    });
  }

  beforeEach(async () => {
    [clients, logins, commands, answer] = [[], [], [], {}];
    server = new Server({ hostKeys: [hostKey.privateKey] }, (client) => {
      clients.push(client);
      client.on("error", () => undefined);
      client.on("authentication", (attempt) => {
        logins.push(attempt.username);
        attempt.accept();
      });
      client.on("session", (accept) => accept().on("exec", serve));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  afterEach(() => {
    for (const client of clients) client.end();
    server.close();
  });

  it("refuses a machine with another host key, before logging in", async () => {
    await assert.rejects(open(otherKey), /SSH to 127.0.0.1: .*verification failed/);
    assert.deepEqual(logins, []);
  });

  it("trusts no machine when it knows no host key", async () => {
    await assert.rejects(open(), /verification failed/);
  });

  it("accepts either of a new machine's host keys", async () => {
    await open(otherKey, hostKey);
    assert.deepEqual(logins, ["flotilla"]);
  });

  it("keeps a program off the command line, and gives it a deadline", async () => {
    answer = { stdout: "done\n" };
    assert.equal(await (await open(hostKey)).run("put_file secret", 30), "done\n");
    assert.deepEqual(commands, [{ command: "sudo -n timeout --kill-after 5 30 bash -s", input: "put_file secret" }]);
  });

  it("gives up on a machine that answers but never runs the program", async () => {
    const connection = await open(hostKey);
    answer = { hangs: true };
    mock.timers.enable({ apis: ["setTimeout"] });
    const running = connection.run("true", 30);
    mock.timers.tick(40_000);
    mock.timers.reset();
    await assert.rejects(running, { message: "it hung for more than 30 s" });
    await connection.closed;
  });

  it("says why a program failed", async () => {
    const connection = await open(hostKey);
    for (const [outcome, message] of [
      [{ status: 1, stderr: "no space left\n" }, "no space left"],
      [{ status: 3 }, "it ended with status 3"],
      [{ status: 124 }, "it did not finish within 30 s"],
    ]) {
      answer = outcome;
      await assert.rejects(connection.run("true", 30), { message });
    }
  });
});
