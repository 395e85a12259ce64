// Throwaway folders, repositories and environments, shared by every package's tests and the benchmarks.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

/** A whole environment whose home, temporary and socket folders are made under `root`. */
export function cleanEnvironment(root = scratch()) {
  const [HOME, TMPDIR, XDG_RUNTIME_DIR] = ["home", "tmp", "run"].map((name) => join(root, name));
  for (const folder of [HOME, TMPDIR, XDG_RUNTIME_DIR]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return {
    PATH: process.env.PATH,
    HOME,
    TMPDIR,
    XDG_RUNTIME_DIR,
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    SHELL: "/bin/bash",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "Test",
    GIT_AUTHOR_EMAIL: "test@example.com",
    GIT_COMMITTER_NAME: "Test",
    GIT_COMMITTER_EMAIL: "test@example.com",
  };
}

export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

/** A new folder holding `files`. It goes away with the test file's temporary folder. */
export function scratch(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "t")));
  writeFiles(root, files);
  return root;
}

export function git(cwd, ...args) {
  return execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 }).trimEnd();
}

/** A new repository with `files` committed on `main`. */
export function repository(files = {}) {
  const root = scratch(files);
  git(root, "init", "-q", "-b", "main");
  git(root, "add", "-A");
  git(root, "commit", "-q", "--allow-empty", "-m", "Start");
  return root;
}

/** The path of a program on PATH. */
export function program(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** For `it.skipIf(lacks("zsh"))`. Under `SHIJIMI_NO_SKIP`, as in CI, a missing program is an error. */
export function lacks(...names) {
  const missing = names.filter((name) => !program(name));
  if (missing.length > 0 && process.env.SHIJIMI_NO_SKIP)
    throw new Error(`Not on PATH: ${missing.join(", ")}`);
  return missing.length > 0;
}
