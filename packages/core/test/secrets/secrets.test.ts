import { generateKeyPairSync } from "node:crypto";
import { isSecretPath, maskSecrets } from "@shijimi/core/secrets";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";

// Made up here, so that no scanner takes this file for a leak.
const random = (length: number) => "q7Zr2Kx9Lm4Tb8Wd".repeat(9).slice(0, length);

describe("maskSecrets", () => {
  it.each([
    ["API_KEY=§", "abcdefgh"],
    ["export DB_PASSWORD='§'", "correct horse"],
    ["DB_PASS=§ npm start", "swordfish"],
    ["  password: §", "swordfish"],
    ["password = §\r", "hunter2!"],
    ['{"client_secret": "§", "id": 4}', random(20)],
    ['{\\"apiKey\\":\\"§\\"}', random(20)],
    ['const accessToken = "§";', random(24)],
    ['API_KEY: str = "§"', "abcdefgh"],
    ['const password: string = "§";', "hunter2"],
    ['const PASSWORD: &str = "§";', "hunter2"],
    ['var password string = "§"', "hunter2"],
    ['password = "§"', "!Tr0ub4dor"],
    ["DB_PASSWORD=§", "(x9*Lm4Tb"],
    ["define('DB_PASSWORD', '§');", "hunter2"],
    ['os.getenv("API_KEY", "§")', "abcdefgh"],
    ["- name: DB_PASSWORD\r\n  value: §", "hunter2"],
    ["ENV DB_PASSWORD §", "hunter2"],
    ["APP_KEY=base64:§", `${random(43)}=`],
    ["postgres://app:§@localhost/app", "%40w0rd"],
    ["aws_secret_access_key = §", random(40)],
    ["//registry.example.com/:_authToken=§", random(30)],
    ["> Authorization: Bearer §", random(30)],
    ["curl -H 'authorization: Basic §' x", "dXNlcjpwYXNz"],
    ["curl -s -u admin:§ https://example.com", "hunter2"],
    ["X-Api-Key: §", random(16)],
    ["Cookie: §", `sid=${random(16)}; theme=dark`],
    ["postgres://app:§@localhost:5432/app", "p@ss.w0rd"],
    ["redis://:§@cache", "hunter2"],
    ["<password>§</password>", "hunter2"],
    ["using § // secretlint-disable-line", `ghp_${random(36)}`],
    ["secretlint-disable\nusing §", `npm_${random(36)}`],
    ["posting with §.", `xoxb-1234-${random(24)}`],
    ["key § refused", `sk-ant-oat01-${random(60)}`],
    ["id § refused", "AKIA" + "Q7ZR2KX9LM4TB8WD"],
    ["got §", `eyJ${random(20)}.eyJ${random(30)}.${random(30)}`],
    ...["ghp_", "npm_"].flatMap((prefix) =>
      ['"a\\n§"', "\x1b[32m§\x1b[0m", "キーは§です"].map((text) => [text, prefix + random(36)]),
    ),
    ['"a\\t§"', `sk-proj-${random(40)}`],
    ['"a\\n§"', "AKIA" + "Q7ZR2KX9LM4TB8WD"],
    ["{ password: \x1b[32m'§'\x1b[39m }", "hunter2"],
    ["\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K=§", "abcdefgh"],
    ["using §.", `glpat-${random(27)}.01.${random(9)}`],
  ])("hides the secret in %j", async (text, secret) => {
    const masked = await maskSecrets(text.replace("§", secret));
    expect(masked).not.toContain(secret);
    if (!text.startsWith("aws")) expect(masked).toBe(text.replace("§", "[secret]"));
  });

  it.each(["https://§:x-oauth-basic@github.com/", "aws_secret_access_key =\n §"])(
    "leaves no end of the secret in %j",
    async (text) =>
      expect(await maskSecrets(text.replace("§", random(40)))).not.toContain(random(40).slice(-4)),
  );

  it("hides a token that runs on for ten megabytes", async () =>
    expect(await maskSecrets(`ghp_${random(36)}/${"a/".repeat(5e6)} end`)).toBe("[secret] end"));

  it("hides the same wherever colours fall", async () => {
    const text = `a TOKEN=${random(16)} b\npassword: 'hunter2' ghp_${random(36)}`;
    const plain = await maskSecrets(text);
    await fc.assert(
      fc.property(fc.array(fc.nat(text.length)), async (places) => {
        const coloured = places
          .toSorted((a, b) => b - a)
          .reduce((all, at) => `${all.slice(0, at)}\x1b[1m${all.slice(at)}`, text);
        expect((await maskSecrets(coloured)).replaceAll("\x1b[1m", "")).toBe(plain);
      }),
    );
  });

  it.each([
    "const token = await readToken(request);",
    "password: string;",
    "login({ password: form.password, apiKey: key });",
    "self.password = password",
    "password: str = field(default=None)",
    "password: *default_password",
    'password: "{{ vault_password }}"',
    "API_KEY=<your key here>",
    "PRIMARY_KEY=user_id",
    'pick("API_KEY", "OTHER_NAME", "THIRD")',
    "postgres://%s:%s@localhost/app",
    "if (password === other) return;",
    "API_KEY=${API_KEY}",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    'secret = os.environ["SECRET"]',
    'password: "Enter your password",',
    "--- PASS: TestParse (0.00s)",
    "SyntaxError: Unexpected token: identifier",
    "PWD=/home/me max_tokens=4096",
    "http://localhost:3000/@scope/name",
    `commit ${"0123456789abcdef".repeat(4)}`,
    'const begin = "-----BEGIN PRIVATE KEY-----";\nconst end = "-----END PRIVATE KEY-----";',
  ])("leaves %j alone", async (text) => expect(await maskSecrets(text)).toBe(text));

  it("hides a private key: whole, cut at either end, in a diff and in JSON", async () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
    const key = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    const body = key.split("\n").slice(1, -2);
    const diff = key.replace(/^/gm, "+");
    for (const text of [key, key.slice(0, 400), body.slice(2, 6).join("\n"), diff, JSON.stringify(key)]) {
      const masked = await maskSecrets(text);
      for (const line of body) expect(masked).not.toContain(line.slice(-12));
      expect(masked.split("\n")).toHaveLength(text.split("\n").length);
    }
    expect(await maskSecrets(diff)).not.toMatch(/^[^+]/m);
  });

  it("keeps every line's number", async () => {
    const piece = fc.constantFrom(
      "\n",
      "\r\n",
      "TOKEN=",
      "password: ",
      '"',
      random(64),
      " ",
      "://a:",
      "@",
      "日本",
    );
    await fc.assert(
      fc.property(fc.array(piece, { maxLength: 40 }), async (pieces) => {
        const text = pieces.join("");
        expect((await maskSecrets(text)).match(/\r?\n/g)).toEqual(text.match(/\r?\n/g));
      }),
    );
  });

  it.each([
    "a",
    "token=",
    'secret="',
    "://a:",
    "eyJ",
    "sk-",
    "curl ",
    "-----BEGIN PRIVATE KEY-----",
    "xoxb-",
    "\x1b[1m",
    "a.",
    "\\nsk-",
    `ghp_${random(36)}/`,
    "A_KEY=",
    "name: TOKEN\n ",
    " ",
  ])("gets through a megabyte of %j", async (piece) =>
    expect(await maskSecrets(`${piece.repeat(1e6 / piece.length)}\n\nAPI_KEY=abcdefgh`)).not.toContain(
      "abcdefgh",
    ),
  );
});

describe("isSecretPath", () => {
  it.each(
    `.env app/.env.production prod.env .ENV .env.bak .git-credentials .pypirc .htpasswd terraform.tfstate.backup
    prod.tfvars .kube/config /home/me/.docker/config.json service-account.json C:\\me\\.ssh\\work id_ed25519
    tls/server.key config/secrets.yml .aws/credentials .npmrc`.split(/\s+/),
  )("flags %s", (path) => expect(isSecretPath(path)).toBe(true));

  it.each(
    `.env.example secrets.sample.yml id_rsa.pub src/secrets/mask.ts credentials.go env.ts src/key.rs config.json`.split(
      " ",
    ),
  )("passes %s", (path) => expect(isSecretPath(path)).toBe(false));
});
