// Command blocks from a shell: runs each argument in your own shell, and prints what the shell reported.
//   node examples/command-blocks.ts 'cd /tmp' 'ls nowhere'
import { LocalTerminal } from "@shijimi/shell-integration/terminal";

const lines = process.argv.length > 2 ? process.argv.slice(2) : ["echo hello", "ls nowhere"];
await using terminal = await LocalTerminal.open();
if (terminal.info.shell) {
  for (const line of lines) {
    const ended = new Promise((resolve) => terminal.once("command", resolve).once("exit", resolve));
    if (terminal.send(`${line}\r`)) await ended;
  }
  for (const { command, cwd, output, exitCode, failed } of await terminal.history()) {
    console.log(`┌ ${command}  (in ${cwd})`);
    if (output) console.log(output.replace(/^/gm, "│ "));
    console.log(`└ ${failed ? "failed" : "ok"}, exit code ${exitCode}`);
  }
} else {
  console.error(`${terminal.info.name} has no integration. Set SHELL to zsh, bash, fish or pwsh.`);
  process.exitCode = 1;
}
