import { ShijimiError } from "../conventions.ts";
import { gh, GhError } from "./gh.ts";

/** 10,000 threads, checks or comments. An answer that goes on longer is refused, not cut. */
const MAX_PAGES = 100;

/** Where a request goes. */
export interface Endpoint {
  readonly cwd: string;
  readonly host: string;
  readonly signal?: AbortSignal | undefined;
}

/** One page of a GraphQL connection. A node that the viewer may not see is null. */
export interface Page<Node> {
  readonly nodes: readonly (Node | null)[];
  readonly pageInfo: { readonly hasNextPage: boolean; readonly endCursor: string | null };
}

/** The fields of a {@link Page}, around those of its nodes. */
export const page = (fields: string): string => `{ pageInfo { hasNextPage endCursor } nodes { ${fields} } }`;

interface Answer<Data> {
  readonly data?: Data;
  readonly errors?: readonly { readonly type?: string; readonly message: string }[];
}

function parse<Data>(output: string): Answer<Data> {
  try {
    return (JSON.parse(output) as Answer<Data> | null) ?? {};
  } catch {
    return {};
  }
}

/**
 * Sends one GraphQL request. Outside text goes in `variables`, on standard input.
 * @throws ShijimiError `github-not-found` or `github-refused` when GitHub answered no; else {@link GhError}.
 */
export async function request<Data>(
  { cwd, host, signal }: Endpoint,
  query: string,
  variables: object,
): Promise<Data> {
  const input = JSON.stringify({ query, variables });
  const args = ["api", "graphql", `--hostname=${host}`, "--input=-"];
  const output = await gh(args, { cwd, input, signal }).catch((error: unknown) => {
    const errors = error instanceof GhError ? parse(error.stdout).errors : undefined;
    if (!errors?.length) throw error;
    const code = errors.every(({ type }) => type === "NOT_FOUND") ? "github-not-found" : "github-refused";
    throw new ShijimiError(code, `GitHub: ${[...new Set(errors.map(({ message }) => message))].join("; ")}`);
  });
  const { data } = parse<Data>(output);
  if (!data) throw new GhError("gh-failed", `${host} did not answer as GitHub does`);
  return data;
}

/** Every node of a connection, given its first page and a way to get the next. */
export async function allNodes<Node>(
  first: Page<Node> | undefined,
  next: (after: string | null) => Promise<Page<Node> | undefined>,
): Promise<Node[]> {
  const nodes: Node[] = [];
  for (let current = first, count = 1; current; count++) {
    nodes.push(...current.nodes.filter((node) => node !== null));
    if (!current.pageInfo.hasNextPage) break;
    if (count === MAX_PAGES)
      throw new ShijimiError("too-many-pages", `GitHub lists over ${nodes.length} items`);
    current = await next(current.pageInfo.endCursor);
  }
  return nodes;
}
