import { type FSWatcher, readdirSync, readFileSync, rmSync, statSync, watch } from "node:fs";
import { join } from "node:path";

/** Payloads hold the edited file two or three times over. Larger ones are not followed. */
const MAX_PAYLOAD_BYTES = 32 * 2 ** 20;
/** What piled up while the editor was suspended is no longer news. */
const MAX_AGE_MS = 60_000;

/** Hands over, oldest first, each payload that the follow hook leaves in `folder`, and deletes it. */
export function watchInbox(
  folder: string,
  onPayload: (payload: string) => void,
  onError: (error: unknown) => void,
): FSWatcher {
  const collect = (): void => {
    const files = readdirSync(folder).flatMap((name) => {
      if (!name.endsWith(".ready")) return [];
      const pid = parseInt(name);
      const path = join(folder, `${pid}.json`);
      rmSync(join(folder, name));
      const { size, mtimeMs } = statSync(path);
      return { path, size, mtimeMs, pid };
    });
    for (const { path, size, mtimeMs } of files.sort((a, b) => a.mtimeMs - b.mtimeMs || a.pid - b.pid)) {
      const wanted = size <= MAX_PAYLOAD_BYTES && Date.now() - mtimeMs < MAX_AGE_MS;
      const payload = wanted ? readFileSync(path, "utf8") : undefined;
      rmSync(path);
      if (payload) onPayload(payload);
    }
  };
  const watcher = watch(folder, () => {
    try {
      collect();
    } catch (error) {
      onError(error);
    }
  });
  return watcher.on("error", onError);
}
