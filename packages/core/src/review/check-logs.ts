import { stripVTControlCharacters } from "node:util";
import { errorMessage } from "../conventions.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { type Endpoint, request } from "./api.ts";
import { gh } from "./gh.ts";
import type { FailedCheck, PullRequest } from "./pull-request.ts";

/** UTF-16 units for all logs together: about 15,000 tokens. */
const LOG_BUDGET = 60_000;
/** A build matrix fails the same way many times; further checks are only named. */
const MAX_LOGS = 8;

/** What a failed check has to say. */
export interface CheckLog {
  readonly name: string;
  readonly url?: string;
  /** The end of its log, else its report, with secrets masked. It says so where something is missing. */
  readonly text: string;
}

const REPORT = `query CheckReport($id: ID!) {
  node(id: $id) {
    ... on StatusContext { description }
    ... on CheckRun {
      title summary text annotations(first: 50) { nodes { path message location { start { line } } } }
    }
  }
}`;

interface ReportNode extends Partial<Record<"description" | "title" | "summary" | "text", string | null>> {
  annotations?: { nodes: { path: string; message: string; location: { start: { line: number } } }[] } | null;
}

async function report(endpoint: Endpoint, { id }: FailedCheck): Promise<string> {
  const { node } = await request<{ node: ReportNode }>(endpoint, REPORT, { id });
  const notes = node.annotations?.nodes.map((at) => `${at.path}:${at.location.start.line}: ${at.message}`);
  return [node.description, node.title, node.summary, node.text, ...(notes ?? [])].filter(Boolean).join("\n");
}

async function jobLog({ cwd, host, signal }: Endpoint, repository: string, job: number): Promise<string> {
  const args = ["api", `repos/${repository}/actions/jobs/${job}/logs`, `--hostname=${host}`];
  // Newer versions of gh refuse a coloured log without this flag, and older ones refuse the flag.
  const log = await gh([...args, "--allow-escape-sequences"], { cwd, signal }).catch((error: unknown) => {
    if (!errorMessage(error).includes("unknown flag")) throw error;
    return gh(args, { cwd, signal });
  });
  // What follows the last error is the job cleaning up.
  const lastError = log.lastIndexOf("##[error]");
  const end = lastError < 0 ? -1 : log.indexOf("\n", lastError);
  return (end < 0 ? log : log.slice(0, end)).replace(/^\ufeff?\d{4}-[\d-]+T[\d:.]+Z /gm, "");
}

async function ending(log: string, budget: number): Promise<string> {
  // Masked with room to spare, so that the cut cannot split a secret from what gives it away.
  const text = await maskSecrets(stripVTControlCharacters(log.slice(-budget * 4)).replaceAll("\r\n", "\n"));
  const cut = text.length > budget || log.length > budget * 4;
  return (cut ? "[The start of the log is left out]\n" : "") + text.slice(-budget);
}

/** One entry for each failing check. It throws only if no log or report at all could be read. */
export async function readCheckLogs(endpoint: Endpoint, pullRequest: PullRequest): Promise<CheckLog[]> {
  const checks = pullRequest.failingChecks;
  const read = checks.slice(0, MAX_LOGS);
  const results = await Promise.allSettled(
    read.map(async (check) => {
      if (check.job === undefined) return report(endpoint, check);
      // A log expires, and a job that never started has none.
      return jobLog(endpoint, pullRequest.repository, check.job).catch(
        async (error: unknown) => `[No log: ${errorMessage(error)}]\n${await report(endpoint, check)}`,
      );
    }),
  );
  if (results[0]?.status === "rejected" && results.every(({ status }) => status === "rejected"))
    throw results[0].reason;
  return Promise.all(
    checks.map(async ({ name, url }, index) => {
      const result = results[index];
      let text = `[Not read: only the first ${MAX_LOGS} failing checks are]`;
      if (result)
        text = result.status === "rejected" ? `[No log: ${errorMessage(result.reason)}]` : result.value;
      text = await ending(
        text || "[GitHub has no report of this check]",
        Math.floor(LOG_BUDGET / read.length),
      );
      return { name, ...(url && { url }), text };
    }),
  );
}
