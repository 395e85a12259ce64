// Shows an image in half-blocks, two pixels a cell, which any colour terminal can.
import { posix } from "node:path";
import { unescape } from "node:querystring";
import { errorMessage, ShijimiError } from "@shijimi/core";
import { readContent } from "@shijimi/core/git";
import { decode as decodeJpeg } from "jpeg-js";
import { PNG } from "pngjs";
import type { App } from "../app/app.ts";
import { STATUS_ROWS } from "../app/layout.ts";
import { wrapText } from "../app/status-line.ts";
import type { View } from "../app/view.ts";
import { lineWidth } from "../screen/cells.ts";
import { type Line, look, span } from "../screen/style.ts";
import { BOX_COLUMNS, drawBox } from "../widgets/box.ts";
import { confirm } from "../widgets/confirm.ts";
import { page } from "../widgets/pager.ts";
import { isWebAddress } from "./links.ts";
import { pagerWidth } from "./plan-card.ts";

const MAX_BYTES = 16 * 2 ** 20;
const MAX_MEGAPIXELS = 25;
const FETCH_MS = 20_000;
/** The rows of the screen that are not the picture's. */
const PAGER_MARGIN = 6;
/** The most cells that the picture beside the pointer takes, and the fewest columns of its box. */
const THUMBNAIL = { columns: 60, rows: 20, least: 30 };
const BOX_ROWS = 2;
/** A cell's colour is the mean of at most this many samples each way. */
const SAMPLES = 4;
/** What shows through where an image is transparent. */
const BACKDROP = 128;

interface Pixels {
  readonly width: number;
  readonly height: number;
  /** RGBA. */
  readonly data: Uint8Array;
}

function refuse(why: string): never {
  throw new Error(why);
}

function decode(bytes: Buffer): Pixels {
  if (bytes.toString("latin1", 0, 2) === "\xff\xd8")
    return decodeJpeg(bytes, { useTArray: true, maxResolutionInMP: MAX_MEGAPIXELS });
  if (bytes.toString("latin1", 1, 4) !== "PNG" || bytes.length < 24) refuse("only PNG and JPEG can be shown");
  if (bytes.readUInt32BE(16) * bytes.readUInt32BE(20) > MAX_MEGAPIXELS * 1e6)
    refuse(`it has over ${MAX_MEGAPIXELS} megapixels`);
  return PNG.sync.read(bytes);
}

function halfBlocks({ width, height, data }: Pixels, columns: number, rows: number): Line[] {
  const scale = Math.max(1, width / columns, height / (2 * rows));
  const colour = (column: number, row: number): `#${string}` => {
    const sums = [0, 0, 0];
    for (let sample = 0; sample < SAMPLES ** 2; sample++) {
      const x = Math.min(width - 1, Math.floor((column + (sample % SAMPLES) / SAMPLES) * scale));
      const y = Math.min(height - 1, Math.floor((row + Math.floor(sample / SAMPLES) / SAMPLES) * scale));
      const at = 4 * (y * width + x);
      const opacity = data[at + 3]! / 255;
      for (const channel of [0, 1, 2])
        sums[channel]! += data[at + channel]! * opacity + BACKDROP * (1 - opacity);
    }
    return `#${Buffer.from(sums.map((sum) => sum / SAMPLES ** 2)).toString("hex")}`;
  };
  return Array.from({ length: Math.ceil(height / scale / 2) }, (_, row) =>
    Array.from({ length: Math.ceil(width / scale) }, (_, column) =>
      span("▀", { fg: colour(column, 2 * row), bg: colour(column, 2 * row + 1) }),
    ),
  );
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_MS) });
  if (!response.ok || !response.body) refuse(`the server answered ${response.status}`);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > MAX_BYTES) refuse(`it is over ${MAX_BYTES / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function readImage(root: string, href: string): Promise<Buffer> {
  // A README's link often ends in `?raw=true`.
  const path = posix.normalize(unescape(href.replace(/[?#].*/, ""))).replace(/^\//, "");
  const content = await readContent(root, path).catch(() => undefined);
  return content && content.mode !== "symlink"
    ? content.bytes
    : refuse(`${path} is not a file of this repository`);
}

/** Draws a repository image, or why it cannot be shown, beside row `y` of a panel that starts at column `x`. */
export async function thumbnail(
  root: string,
  href: string,
  x: number,
  y: number,
): Promise<Pick<View, "draw">> {
  const pixels = await readImage(root, href).then(decode).catch(errorMessage);
  const columns = Math.min(THUMBNAIL.columns, Math.max(THUMBNAIL.least, x - BOX_COLUMNS));
  const rows = Math.min(THUMBNAIL.rows, process.stdout.rows - PAGER_MARGIN);
  const [title, lines] =
    typeof pixels === "string"
      ? ["No preview", wrapText(pixels, THUMBNAIL.least, look.warning)]
      : [titleOf(posix.basename(href), pixels), halfBlocks(pixels, columns, rows)];
  const inside = { width: Math.max(THUMBNAIL.least, ...lines.map(lineWidth)), height: lines.length };
  const [width, height] = [inside.width + BOX_COLUMNS, inside.height + BOX_ROWS];
  return {
    draw(screen) {
      const area = screen.area(
        x - width,
        Math.min(y - 1, screen.height - STATUS_ROWS - height),
        width,
        height,
      );
      drawBox(area, { title, ...inside }).lines(lines, look.popup);
    },
  };
}

const titleOf = (name: string, { width, height }: Pixels): string => `${name} (${width}×${height})`;

async function show(app: App, href: string, loading: Promise<Buffer>): Promise<void> {
  const { focused } = app.layout;
  const pixels = await loading.then(decode).catch((error: Error) => {
    // `fetch` says only that it failed, and gives the reason as the cause.
    throw new ShijimiError("no-preview", `No preview: ${errorMessage(error.cause ?? error)}`);
  });
  if (app.layout.focused !== focused) return;
  const lines = halfBlocks(pixels, pagerWidth(), process.stdout.rows - PAGER_MARGIN);
  await page(app, { title: titleOf(href, pixels), blocks: [{ lines, clip: true }] });
}

/** A model chooses the address, and can put what it has read into it, so a remote image loads only when agreed. */
export async function previewImage(app: App, href: string): Promise<void> {
  if (!isWebAddress(href)) return show(app, href, readImage(app.root, href));
  if (!(await confirm(app, "Load this image from the web?", href))) return;
  // Keys must not wait for a slow server.
  app.say("Loading the image…");
  app.background(show(app, href, download(href)));
}
