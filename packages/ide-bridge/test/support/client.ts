// A client that talks to the bridge as Claude Code does, and a host whose disk is the real one.
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { MemoryHost } from "@shijimi/core";
import WebSocket from "ws";

export const diskHost = (root) =>
  new MemoryHost({
    root,
    disk: { get: (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined), set: writeFileSync },
  });

export const span = (line, character, endLine = line, endCharacter = character) => ({
  start: { line, character },
  end: { line: endLine, character: endCharacter },
});

export const tokenOf = (lockFile) => JSON.parse(readFileSync(lockFile, "utf8")).authToken;

export class Client {
  /** Everything that was not the answer to a request. */
  readonly received = [];
  readonly #pending = new Map();
  #nextId = 0;

  /** Connects and shakes hands. */
  static async open({ port, lockFile, token = tokenOf(lockFile) }) {
    const headers = { "X-Claude-Code-Ide-Authorization": token };
    const client = new Client(new WebSocket(`ws://127.0.0.1:${port}`, "mcp", { headers }));
    await once(client.socket, "open");
    const clientInfo = { name: "claude-code", version: "2" };
    await client.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    client.socket.send(JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }));
    client.tools = (await client.request("tools/list")).result.tools.map(({ name }) => name);
    return client;
  }

  constructor(socket) {
    this.socket = socket;
    socket.on("error", () => {});
    socket.on("message", (data) => {
      const message = JSON.parse(data);
      if (this.#pending.has(message.id)) this.#pending.get(message.id)(message);
      else this.received.push(message);
      this.#pending.delete(message.id);
    });
  }

  request(method, params = {}) {
    const id = this.#nextId++;
    this.socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return new Promise((resolve) => this.#pending.set(id, resolve));
  }

  /** The texts that a tool answers with. A tool's failure is thrown. */
  async call(name, input = {}) {
    const { result, error } = await this.request("tools/call", { name, arguments: input });
    if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
    return result.content.map(({ text }) => text);
  }

  async json(name, input) {
    return JSON.parse((await this.call(name, input))[0]);
  }

  openDiff(path, contents, tab_name = "tab") {
    return this.call("openDiff", {
      old_file_path: path,
      new_file_path: path,
      new_file_contents: contents,
      tab_name,
    });
  }

  /** The parameters of each notification of one kind so far. */
  heard(method) {
    return this.received.filter((message) => message.method === method).map(({ params }) => params);
  }

  close() {
    this.socket.terminate();
  }
}
