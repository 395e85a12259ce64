import type { Examine } from "../cli/finding.js";

export const examineLanguageServers: Examine = () => [];
