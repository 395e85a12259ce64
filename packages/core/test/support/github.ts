// A mock GitHub for the real `gh`, on a Unix socket. Requests run against GitHub's published GraphQL
// schema, so a wrong query fails here too. Repositories are real bare ones, reached by a stand-in for ssh.
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { execute } from "./github-api.ts";
import { git, scratch, writeFiles } from "./sandbox.ts";

export class MockGitHub {
  /** The signed-in user. */
  viewer = "me";
  /** By `owner/name`: `{ id, name, path, parent, pullRequests }`. */
  repositories = new Map();
  /** The GraphQL operation name or REST path of every request. */
  requests = [];
  /**
   * Called with each request's name and variables. It may wait, and may answer "refuse" (502, nothing
   * done) or "drop" (done, but the connection breaks before the answer).
   */
  intercept = (_name, _variables) => undefined;
  /** Whether to make no thread for a new comment although its lines are in the diff. */
  declines = (_thread) => false;

  #folder = scratch();
  #server = createServer((request, response) => void this.#answer(request, response));
  #ids = 0;

  /** Lay this over the environment of whatever runs `gh` or talks to these remotes. */
  environment = {
    GH_CONFIG_DIR: this.#folder,
    GH_TOKEN: "dummy",
    GH_TELEMETRY: "false",
    GH_NO_UPDATE_NOTIFIER: "1",
    GIT_SSH_COMMAND: `sh ${join(this.#folder, "ssh")}`,
    GIT_SSH_VARIANT: "simple",
  };

  /** Starts one and points this process at it. */
  static async open() {
    const github = new MockGitHub();
    const socket = join(github.#folder, "s");
    writeFiles(github.#folder, {
      "config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n`,
      ssh: `cd "${github.#folder}" && exec sh -c "git \${2#git-}"\n`,
    });
    await new Promise((resolve) => github.#server.listen(socket, resolve));
    Object.assign(process.env, github.environment);
    return github;
  }

  /** After this, `gh` is offline. */
  close() {
    this.#server.closeAllConnections();
    return new Promise((resolve) => this.#server.close(resolve));
  }

  id(kind) {
    return `${kind}_${++this.#ids}`;
  }

  /** Makes the repository `name`, empty or as a fork, and returns its remote URL. */
  create(name, { forkOf } = {}) {
    const path = join(this.#folder, `${name}.git`);
    const parent = this.repositories.get(forkOf);
    mkdirSync(path, { recursive: true });
    if (parent) git(path, "clone", "-q", "--bare", parent.path, ".");
    else git(path, "init", "-q", "--bare", "-b", "main");
    git(path, "config", "uploadpack.allowAnySHA1InWant", "true");
    this.repositories.set(name, { id: this.id("R"), name, path, parent, pullRequests: [] });
    return `git@github.com:${name}.git`;
  }

  /** Makes `name` the `origin` of the local repository at `root`, and pushes `main` to it. */
  publish(root, name = "acme/app") {
    git(root, "remote", "add", "origin", this.create(name));
    git(root, "push", "-q", "-u", "origin", "main");
  }

  /**
   * Opens a pull request from a pushed branch. Its head follows the branch. Change what is returned to change
   * GitHub: `state`, `baseCommit` (which GitHub keeps once it is merged),
   * `checks` (`{ name, conclusion, log }` for Actions, `{ context, state }` for a status),
   * `threads` (`{ path, line, comments: [{ author, body }], isResolved }`). Submitted reviews land in `reviews`.
   */
  openPullRequest({ repository = "acme/app", from = repository, head, base = "main", ...rest }) {
    const target = this.repositories.get(repository);
    const pullRequest = {
      id: this.id("PR"),
      number: target.pullRequests.length + 1,
      title: `Merge ${head}`,
      body: "",
      state: "OPEN",
      author: "colleague",
      checks: [],
      threads: [],
      reviews: [],
      repository: target,
      from: this.repositories.get(from),
      head,
      base,
      ...rest,
    };
    target.pullRequests.push(pullRequest);
    return pullRequest;
  }

  get pullRequests() {
    return [...this.repositories.values()].flatMap(({ pullRequests }) => pullRequests);
  }

  async #answer(request, response) {
    const body = await text(request).catch(() => "");
    const graphql = request.url.endsWith("/graphql") && body ? JSON.parse(body) : undefined;
    const name = graphql ? /(?:query|mutation)\s*(\w*)/.exec(graphql.query)?.[1] : request.url;
    this.requests.push(name);
    const fault = await this.intercept(name, graphql?.variables);
    const send = (status, answer) => {
      if (fault === "drop") return request.socket.destroy();
      const plain = typeof answer === "string";
      response.writeHead(status, { "content-type": plain ? "text/plain" : "application/json" });
      response.end(plain ? answer : JSON.stringify(answer));
    };
    if (request.headers.authorization !== "token dummy") return send(401, { message: "Bad credentials" });
    if (fault === "refuse") return send(502, { message: "Bad Gateway" });
    if (graphql) return send(200, await execute(this, graphql));
    const job = Number(/\/actions\/jobs\/(\d+)\/logs$/.exec(request.url)?.[1]);
    const log = this.pullRequests.flatMap(({ checks }) => checks).find((check) => check.job === job)?.log;
    return log === undefined ? send(404, { message: "Not Found" }) : send(200, log);
  }
}
