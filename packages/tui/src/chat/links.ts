import { resolve } from "node:path";
import { MarkdownText } from "@shijimi/core";
import { citedLine, type Exchange } from "@shijimi/core/chat";
import type { App } from "../app/app.ts";
import { span } from "../screen/style.ts";
import { copyText } from "../widgets/clipboard.ts";
import { page } from "../widgets/pager.ts";
import { citationLabel } from "./describe.ts";

export interface Link {
  readonly href: string;
  readonly image: boolean;
}

export const isWebAddress = (href: string): boolean => /^https?:\/\//i.test(href);

/** Each link and image of an answer, once, with its place or address as the label. */
export function linksOf({ text, summary, citations }: Exchange): (Link & { label: string })[] {
  const markdown = new MarkdownText();
  markdown.update(`${text}\n\n${summary}`);
  const links = new Map<string, Link & { label: string }>();
  for (const { style } of markdown.paragraphs.flatMap(({ pieces }) => pieces)) {
    if (style?.href === undefined) continue;
    const citation = citations.find(({ href }) => href === style.href);
    links.set(style.href, {
      href: style.href,
      image: style.image === true,
      label: citation ? citationLabel(citation) : style.href,
    });
  }
  return [...links.values()];
}

/** Opens a checked citation, an image or a web page, and nothing else that a model may have linked to. */
export async function openLink(app: App, { citations }: Exchange, { href, image }: Link): Promise<void> {
  const citation = citations.find((each) => each.href === href);
  if (image) return (await import("./image.ts")).previewImage(app, href);
  if (citation?.path.startsWith("git:"))
    return void (await page(app, {
      title: citationLabel(citation),
      blocks: [{ lines: [[span(citation.text)]] }],
    }));
  if (citation) {
    const path = resolve(app.root, citation.path);
    app.editor.reveal({ path });
    const start = { line: citedLine(citation, app.editor.active.doc.toString()) - 1, character: 0 };
    return void app.editor.open({ path, range: { start, end: start } });
  }
  if (!isWebAddress(href) || !URL.canParse(href))
    return app.say(`Not opened, as it is neither a checked citation nor a web page: ${href}`, "warning");
  try {
    const { default: open } = await import("open");
    await open(new URL(href).href);
    app.say(`Opened ${href}`);
  } catch {
    copyText(app, href, "chat");
    app.say(`No browser could be started, so the link was copied: ${href}`, "warning");
  }
}
