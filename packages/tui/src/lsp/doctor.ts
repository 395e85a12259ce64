import type { Examine, Finding } from "../cli/finding.ts";
import { findPrograms, programNames, serverKinds } from "./catalog.ts";

export const examineLanguageServers: Examine = ({ settings, trusted }) =>
  serverKinds(settings["language-servers"]).map((kind): Finding => {
    const name = `${kind.name} server`;
    const [program] = findPrograms(kind);
    if (program)
      return { name, status: "ok", detail: program.command + (trusted ? "" : " (starts after :trust)") };
    const detail = `${programNames(kind)}: not on PATH`;
    // Only a default knows how to be installed; any other is one that the user asked for.
    if (kind.install) return { name, status: "absent", detail, fix: kind.install };
    return { name, status: "problem", detail, fix: `Install it, or mend [language-servers.${kind.name}]` };
  });
