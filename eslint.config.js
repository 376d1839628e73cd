const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const typescript = require("typescript-eslint");

// Imports point one way: a folder may use only those after it. Only tests and benchmarks use the lab.
const layers = [
  ["bench"],
  ["lab", "scripts"],
  ["cli"],
  ["components"],
  ["providers"],
  ["fragments", "remote"],
  ["model"],
];

function mayNotImport(files, folders, ...others) {
  const patterns = [{ regex: `^(\\.\\.?/)+(${folders.join("|")})(/|$)`, message: "Imports point one way." }, ...others];
  return { files, rules: { "no-restricted-imports": ["error", { patterns }] } };
}

const inputOutput = { regex: "^(node:(fs|net|tls|https?|child_process)|ssh2|@pulumi/)", message: "The model is pure." };

const layering = layers.slice(1).flatMap((layer, index) =>
  layer.map((folder) => {
    const above = layers.slice(0, index + 2).flat();
    const others = above.filter((other) => other !== folder);
    return mayNotImport([`${folder}/**`], others, ...(folder === "model" ? [inputOutput] : []));
  }),
);

module.exports = defineConfig(
  { ignores: ["dist", ".lab"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs", globals: { ...globals.node, ...globals.mocha } } },
  layering,
  mayNotImport(["*.ts"], ["bench", "lab", "scripts", "cli"]),
);
