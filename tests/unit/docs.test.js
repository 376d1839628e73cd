const assert = require("node:assert/strict");
const { existsSync, readdirSync, readFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { reference, referenceFile } = require("../../dist/scripts/write-reference");

const root = join(__dirname, "../..");
const pages = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)].map((page) =>
  join(root, page),
);

describe("the docs", () => {
  it("give the configuration as the schema has it (run `npm run reference` if not)", () => {
    assert.equal(readFileSync(referenceFile, "utf8"), reference());
  });

  it("link only to pages and headings that exist", () => {
    const anchorOf = (heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .trim()
        .replaceAll(" ", "-");
    const broken = pages.flatMap((page) =>
      [...readFileSync(page, "utf8").matchAll(/\]\((?!https:)([^#)]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        const works =
          existsSync(target) &&
          (!anchor ||
            readFileSync(target, "utf8")
              .match(/^#+ .*/gm)
              .map(anchorOf)
              .includes(anchor));
        return works ? [] : `${page}: ${link}`;
      }),
    );
    assert.deepEqual(broken, []);
  });
});
