import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { compileWildcard } from '@reeve/wildcard';
import * as z from 'zod';
import { parseJson } from '../refusal.ts';

const text = z.string().optional();
const loginSchema = z.object({ username: text, password: text, auth: text, identitytoken: text, registrytoken: text });
export const loginsSchema = z.record(z.string(), loginSchema);
export const dockerConfigSchema = z.object({
  auths: loginsSchema.default({}),
  credHelpers: z.record(z.string(), z.string()).default({}),
  credsStore: text,
});
const helperAnswerSchema = z.object({ Username: z.string(), Secret: z.string() });

export type Login = z.infer<typeof loginSchema>;
export type Place = { registry: string; repository: string };

const DOCKER_HUB = 'index.docker.io';
const HELPER_TIMEOUT_MS = 5_000;

/** As the kubelet reads a key: a host, whose labels may hold `*`, and perhaps the start of a path. */
function covers(key: string, { registry, repository }: Place): boolean {
  const [host = '', ...segments] = key.replace(/^https?:\/\//, '').split('/');
  const labels = (/^(registry-1\.)?docker\.io$/.test(host) ? DOCKER_HUB : host).split(/[.:]/);
  const own = registry.split(/[.:]/);
  const prefix = segments.join('/').replace(/^v[12](\/|$)/, '');
  return (
    labels.length === own.length &&
    labels.every((label, i) => compileWildcard(label)(own[i] ?? '')) &&
    (prefix === '' || `${repository}/`.startsWith(prefix.replace(/\/?$/, '/')))
  );
}

/** The most specific first. */
export function loginsFor(place: Place, logins: Record<string, Login>): Login[] {
  return Object.entries(logins)
    .filter(([key, login]) => covers(key, place) && Object.values(login).some(Boolean))
    .sort(([a], [b]) => b.length - a.length)
    .map(([, login]) => login);
}

async function askHelper(name: string, registry: string, env: NodeJS.ProcessEnv): Promise<Login[]> {
  const program = `docker-credential-${name}`;
  const running = promisify(execFile)(program, ['get'], { env, timeout: HELPER_TIMEOUT_MS });
  // A helper that exits without reading is judged by its exit code.
  running.child.stdin?.on('error', () => undefined);
  running.child.stdin?.end(registry === DOCKER_HUB ? `https://${DOCKER_HUB}/v1/` : registry);
  try {
    const { Username, Secret } = parseJson(`the answer of ${program}`, helperAnswerSchema, (await running).stdout);
    return [Username === '<token>' ? { identitytoken: Secret } : { username: Username, password: Secret }];
  } catch (cause) {
    if ((cause as { stdout?: string }).stdout?.includes('credentials not found')) return [];
    // The error's own message holds what the helper printed, and would reach whoever is refused.
    throw new Error(
      `the credential helper ${program} gave no login (${(cause as { code?: string | number }).code ?? 'no readable answer'})`,
      { cause },
    );
  }
}

/** What Docker itself would use on this machine. Only this file names helpers: one in a Secret is never run. */
export async function localLogins(place: Place, env: NodeJS.ProcessEnv): Promise<Login[]> {
  const file = path.join(env.DOCKER_CONFIG ?? path.join(homedir(), '.docker'), 'config.json');
  const content = await readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return '{}';
    throw error;
  });
  const { auths, credHelpers, credsStore } = parseJson(file, dockerConfigSchema, content);
  const helper = Object.entries(credHelpers).find(([key]) => covers(key, place))?.[1] ?? credsStore;
  return [...(helper ? await askHelper(helper, place.registry, env) : []), ...loginsFor(place, auths)];
}
