import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { zipSync } from 'fflate';
import * as tar from 'tar';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { ensurePrograms } from './ensure-programs.ts';
import { findRelease } from './releases.ts';

let root, env, server, published, progress;

beforeEach(async () => {
  root = fs.mkdtempSync(path.join(os.tmpdir(), 'reeve programs '));
  published = new Map();
  progress = [];
  server = http.createServer(({ url }, response) => {
    response.writeHead(published.has(url) ? 200 : 404).end(published.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const mirror = `http://127.0.0.1:${server.address().port}`;
  const mirrors = { REEVE_GITHUB_URL: mirror, REEVE_KUBERNETES_RELEASES_URL: mirror };
  env = { PATH: at('tools'), REEVE_CACHE_DIR: at('cache'), ...mirrors };
});

afterEach(() => {
  server.close();
  server.closeAllConnections();
  fs.rmSync(root, { recursive: true });
});

const at = (name) => path.join(root, name);
const ensure = (names, signal?) => ensurePrograms(names, { env, onProgress: (line) => progress.push(line), signal });
const program = (output) => `#!/bin/sh\necho '${output}'\n`;
const outputOf = (file) => execFileSync(file, { encoding: 'utf8' }).trim();
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const installs = () => fs.readdirSync(at('cache/programs-v1/installs'));

function writeProgram(name, content, mode = 0o755) {
  fs.mkdirSync(path.dirname(at(name)), { recursive: true });
  fs.writeFileSync(at(name), content, { mode });
  return at(name);
}

/** A `go` that notes each call, and builds a nats-server of the given version before running `then`. */
function provideGo(version, then = '') {
  const built = writeProgram('built', program(`nats-server: v${version}`));
  const steps = [`echo "$@" >> '${at('calls')}'`, `/bin/cp '${built}' "$GOBIN/nats-server"`, then];
  writeProgram('tools/go', ['#!/bin/sh', ...steps].join('\n'));
}

function publish(name, content, checksum = sha256(content)) {
  const { folder, file, checksumFile, member } = findRelease(name, env, process);
  const { pathname } = new URL(folder);
  published.set(`${pathname}/${file}`, content);
  published.set(`${pathname}/${checksumFile}`, member ? `${sha256('')}  other.zip\n${checksum}  ${file}\n` : checksum);
}

function tarball(member, content) {
  writeProgram(`staging/${member}`, content);
  return tar.create({ gzip: true, cwd: at('staging') }, [member]).concat();
}

describe('finding', () => {
  test('prefers KUBEBUILDER_ASSETS to PATH, and PATH to the cache', async () => {
    env.KUBEBUILDER_ASSETS = at('assets');
    for (const name of ['etcd', 'kubectl', 'nats']) writeProgram(`cache/programs-v1/bin/${name}`, '');
    for (const name of ['tools/etcd', 'tools/kubectl', 'assets/etcd']) writeProgram(name, '');
    writeProgram('tools/nats', 'not executable', 0o644);

    expect(await ensure(['etcd', 'kubectl', 'nats'])).toEqual({
      etcd: at('assets/etcd'),
      kubectl: at('tools/kubectl'),
      nats: at('cache/programs-v1/bin/nats'),
    });
    expect(progress).toEqual([]);
  });

  test('without REEVE_CACHE_DIR, the cache is under XDG_CACHE_HOME, or else HOME', async () => {
    env = { ...env, REEVE_CACHE_DIR: undefined, HOME: at('home') };
    const inHome = writeProgram('home/.cache/reeve/programs-v1/bin/etcd', '');
    const inXdg = writeProgram('xdg/reeve/programs-v1/bin/etcd', '');
    expect(await ensure(['etcd'])).toEqual({ etcd: inHome });
    env.XDG_CACHE_HOME = at('xdg');
    expect(await ensure(['etcd'])).toEqual({ etcd: inXdg });
  });
});

describe('installing', () => {
  test('callers that arrive together share one install', async () => {
    provideGo('2.15.3');
    const results = await Promise.all([1, 2, 3].map(() => ensure(['nats-server'])));

    expect(results.map((found) => outputOf(found['nats-server']))).toEqual(Array(3).fill('nats-server: v2.15.3'));
    expect(fs.readFileSync(at('calls'), 'utf8')).toBe('install github.com/nats-io/nats-server/v2@v2.15.3\n');
  });

  test('an interrupted install is not taken for a finished one', async () => {
    provideGo('2.15.1', `: > '${at('half-done')}'; exec /bin/sleep 30`);
    const interrupt = new AbortController();
    const interrupted = ensure(['nats-server'], interrupt.signal);
    await expect.poll(() => fs.existsSync(at('half-done')), { timeout: 4000 }).toBe(true);
    interrupt.abort(new Error('interrupted'));
    await expect(interrupted).rejects.toThrow(/^interrupted$/);

    provideGo('2.15.3');
    expect(outputOf((await ensure(['nats-server']))['nats-server'])).toBe('nats-server: v2.15.3');
    expect(installs()).toHaveLength(1);
  });

  test('a program whose install was deleted is installed again', async () => {
    provideGo('2.15.3');
    await ensure(['nats-server']);
    fs.rmSync(at('cache/programs-v1/installs'), { recursive: true });
    expect(outputOf((await ensure(['nats-server']))['nats-server'])).toBe('nats-server: v2.15.3');
  });

  test('a version that is too old is passed over for the next source', async () => {
    provideGo('2.9.9');
    publish('nats-server', await tarball(findRelease('nats-server', env, process).member, program('v2.15.3')));
    expect(outputOf((await ensure(['nats-server']))['nats-server'])).toBe('v2.15.3');
  });

  test('when all fails, one message says what was tried and what to install', async () => {
    writeProgram('tools/micromamba', '#!/bin/sh\necho "no route to the channel" >&2; exit 3');
    const { message } = await ensure(['etcd', 'nats']).catch((error) => error);

    expect(message).toMatch(/^Could not find or install etcd, nats\./);
    expect(message).toMatch(/micromamba failed \(3\):\s+no route to the channel/);
    expect(message).toContain('SHA256SUMS: status 404');
    expect(message).toMatch(/micromamba or conda, for etcd\n {2}Go, for nats\nA Mac needs micromamba or conda/);
    expect(installs()).toEqual([]);
  });
});

describe("the makers' releases", () => {
  test('come as bare programs, tarballs and zip files', async () => {
    const memberOf = (name) => findRelease(name, env, process).member;
    publish('kubectl', program('bare'));
    publish('nats-server', await tarball(memberOf('nats-server'), program('tarball 2.15.3')));
    publish('nats', zipSync({ README: Buffer.from('hello'), [memberOf('nats')]: Buffer.from(program('zip')) }));

    const found = await ensure(['kubectl', 'nats-server', 'nats']);
    expect([found.kubectl, found['nats-server'], found.nats].map(outputOf)).toEqual(['bare', 'tarball 2.15.3', 'zip']);
  });

  test('a download that fails its checksum is neither run nor kept', async () => {
    publish('kubectl', `#!/bin/sh\n: > '${at('ran')}'`, sha256('the real thing'));
    await expect(ensure(['kubectl'])).rejects.toThrow(`but ${sha256('the real thing')} was published`);
    expect(fs.existsSync(at('ran'))).toBe(false);
    expect(installs()).toEqual([]);
  });

  test('a download with no published checksum is refused', async () => {
    publish('kubectl', program('bare'), '<html>Sign in to this network</html>');
    await expect(ensure(['kubectl'])).rejects.toThrow('kubectl.sha256 has no checksum for kubectl');
  });

  test('an archive without the program is refused', async () => {
    publish('nats-server', await tarball('README', 'hello'));
    await expect(ensure(['nats-server'])).rejects.toThrow(/tar\.gz does not hold .*\/nats-server/);
  });

  test('a Mac gets kubectl and a zipped etcd, and no Kubernetes server', () => {
    const onMac = (name) => findRelease(name, {}, { platform: 'darwin', arch: 'arm64' });
    expect(onMac('kubectl').folder).toBe('https://dl.k8s.io/release/v1.34.3/bin/darwin/arm64');
    expect(onMac('etcd').file).toBe('etcd-v3.6.5-darwin-arm64.zip');
    expect(onMac('kube-apiserver')).toBeUndefined();
  });
});
