import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ensurePrograms } from '@reeve/local-stack';
import { run } from '../commands.ts';
import type { Image, Registry } from './registry.ts';

export const LAYOUTS = ['tag', 'bundle'] as const;
export type Layout = (typeof LAYOUTS)[number];

/** No transparency log, and no signing configuration or trusted root to download. */
const OFFLINE = ['--yes', '--use-signing-config=false', '--tlog-upload=false'];

/** The real cosign, with one key. */
export class Cosign {
  publicKey = '';
  readonly #registry: Registry;
  readonly #prefix: string;

  private constructor(registry: Registry) {
    this.#registry = registry;
    this.#prefix = path.join(registry.folder, randomUUID());
  }

  /** With a new key, unless a private key in PEM is given. */
  static async create(registry: Registry, privateKey?: string): Promise<Cosign> {
    const cosign = new Cosign(registry);
    const making = privateKey ? ['import-key-pair', '--key', await cosign.file(privateKey)] : ['generate-key-pair'];
    await cosign.#run([...making, '--output-key-prefix', cosign.#prefix]);
    cosign.publicKey = await readFile(`${cosign.#prefix}.pub`, 'utf8');
    return cosign;
  }

  async sign(image: Image, layout: Layout, flags: string[] = [], env = {}): Promise<Image> {
    await this.#run(['sign', ...this.#flags(layout), ...flags, image.direct], env);
    return image;
  }

  async attest(image: Image, layout: Layout, type: string, predicate: object): Promise<Image> {
    const file = await this.file(JSON.stringify(predicate));
    await this.#run(['attest', ...this.#flags(layout), '--type', type, '--predicate', file, image.direct]);
    return image;
  }

  async file(content: string): Promise<string> {
    const file = path.join(this.#registry.folder, randomUUID());
    await writeFile(file, content);
    return file;
  }

  #flags(layout: Layout): string[] {
    return [...OFFLINE, '--key', `${this.#prefix}.key`, `--new-bundle-format=${layout === 'bundle'}`];
  }

  async #run(args: string[], more = {}): Promise<void> {
    const { cosign } = await ensurePrograms(['cosign'], { env: process.env, onProgress: console.log });
    // Should cosign try any other host, that ends at the registry, which is no proxy.
    const sealed = { HTTPS_PROXY: `http://${this.#registry.host}`, NO_PROXY: '', no_proxy: '' };
    const env = { ...sealed, HOME: this.#registry.folder, COSIGN_PASSWORD: '', ...more };
    const { code, stderr } = await run(cosign, args, { env });
    if (code !== 0) throw new Error(`cosign ${args[0]} failed: ${stderr}`);
  }
}
