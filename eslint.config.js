import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

/** The packages each one may import. Arrows point down only, and through entry points only. */
const MAY_IMPORT = {
  core: [],
  acp: ["core"],
  "ide-bridge": ["core"],
  "shell-integration": [],
  tui: ["core", "acp", "ide-bridge", "shell-integration"],
};
const names = Object.keys(MAY_IMPORT);

function importDirection(name) {
  const closed = names.filter((other) => !MAY_IMPORT[name].includes(other));
  const patterns = [
    `^@shijimi/(${closed.join("|")})(/|$)`,
    "^@shijimi/[^/]+/(src|dist)(/|$)",
    `^(\\.\\./)+(packages/)?(${names.join("|")})/(src|dist)(/|$)`,
    ...(name === "tui" ? [] : ["^(shijimi|terminal-kit)(/|$)"]),
  ];
  const message = `${name} may import only the entry points of: ${MAY_IMPORT[name].join(", ") || "no package"}`;
  return {
    files: [`packages/${name}/src/**`],
    rules: {
      "no-restricted-imports": ["error", { patterns: patterns.map((regex) => ({ regex, message })) }],
      "no-restricted-syntax": [
        "error",
        ...patterns.map((regex) => ({
          selector: `ImportExpression[source.value=/${regex.replaceAll("/", "\\u002F")}/]`,
          message,
        })),
      ],
    },
  };
}

export default defineConfig(
  { ignores: ["**/dist/", "**/test/fixtures/"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      // Escape sequences are this project's subject.
      "no-control-regex": "off",
      "no-undef": "off",
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", ignoreRestSiblings: true, ignoreUsingDeclarations: true },
      ],
    },
  },
  {
    files: ["packages/*/src/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "no-console": "error",
      // `import { type A }` still loads the module, which would undo a lazy import.
      "@typescript-eslint/no-import-type-side-effects": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    files: ["**/*.test.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "ExpressionStatement > CallExpression[callee.object.name=fc][callee.property.name=assert]",
          message: "Await fc.assert, or its test ends before the property has run",
        },
      ],
    },
  },
  names.map(importDirection),
);
