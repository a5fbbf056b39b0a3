import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The browser that `CHROMIUM` names, or the first on PATH. */
export function launchChromium(): Promise<Browser> {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const executablePath =
    process.env.CHROMIUM ?? NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error("the console's tests need Chromium: put it on PATH, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
