import { once } from 'node:events';
import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import path from 'node:path';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import { beforeAll, expect, test } from 'vitest';
import { run } from '../harness/commands.ts';
import { Cosign } from '../harness/images/cosign.ts';
import {
  celKey,
  imageValidatingPolicy,
  keyEntry,
  podOf,
  signedBy,
  verifyImagesPolicy,
} from '../harness/images/policies.ts';
import { OCI_MANIFEST, pullSecret, Registry, tokenAuth } from '../harness/images/registry.ts';
import { verifierWith } from '../harness/images/verifier.ts';
import { REEVE } from '../harness/stack.ts';

let registry, cosign, stranger, image, policy;
beforeAll(async () => {
  registry = await Registry.start();
  [cosign, stranger] = await Promise.all([Cosign.create(registry), Cosign.create(registry)]);
  image = await cosign.sign(await registry.push('shop/app', { config: { User: 'app' } }), 'bundle');
  policy = verifyImagesPolicy('shop', signedBy(keyEntry(cosign)));
  return () => registry.stop();
});

test.concurrent('a remembered verification asks nothing of the registry, until the policy changes', async () => {
  const front = await registry.front();
  const { judge } = verifierWith();
  const oneOfTwo = verifyImagesPolicy('shop', {
    attestors: [{ count: 1, entries: [keyEntry(stranger), keyEntry(cosign)] }],
  });
  const inCel = imageValidatingPolicy('other', [celKey('a', stranger), celKey('b', cosign)]);
  const requestsFor = async (raw, name = front.name(image)) => {
    front.requests.length = 0;
    expect(await judge(raw, name)).toMatch(/^pass/);
    return front.requests;
  };
  for (const raw of [oneOfTwo, inCel]) {
    expect(await requestsFor(raw)).not.toEqual([]);
    expect(await requestsFor(raw)).toEqual([]);
    expect(await requestsFor(raw, front.name(image, 'v1'))).toEqual(['/v2/shop/app/manifests/v1']);
    expect(await requestsFor({ ...raw, metadata: { ...raw.metadata, generation: 2 } })).not.toEqual([]);
  }
  expect(await requestsFor(verifyImagesPolicy('shop', { useCache: false, ...signedBy(keyEntry(cosign)) }))).not.toEqual(
    [],
  );
});

test.concurrent('concurrent reviews of one image share one fetch', async () => {
  const front = await registry.front();
  const { judge } = verifierWith();
  const results = await Promise.all(Array.from({ length: 20 }, () => judge(policy, front.name(image, 'v1'))));
  expect(results.filter((result) => !result.startsWith('pass'))).toEqual([]);
  expect(front.requests).toEqual([...new Set(front.requests)]);
});

test.concurrent.each([
  ['answers 503', (_, response) => response.writeHead(503).end(), 'answered 503'],
  ['drops the connection', (_, response) => response.destroy(), 'could not be reached'],
  [
    'asks for a long pause',
    (_, response) => response.writeHead(429, { 'retry-after': '600' }).end(),
    'left alone for 600 s',
  ],
])('a registry that %s gives an error, which is not remembered', async (_, intercept, cause) => {
  const front = Object.assign(await registry.front(), { intercept });
  const { judge } = verifierWith();
  expect(await judge(policy, front.name(image))).toMatch(new RegExp(`^error: failed to verify image .*${cause}`));
  front.intercept = undefined;
  expect(await judge(policy, front.name(image))).toMatch(/^pass/);
});

test.concurrent('a silent registry is given up on, and does not excuse an unsigned image beside it', async () => {
  const front = Object.assign(await registry.front(), { intercept: () => true });
  expect(await verifierWith({ flags: { registryTimeout: '50ms' } }).judge(policy, front.name(image))).toMatch(
    /^error.*within 50 ms/,
  );
  front.intercept = (_, response) => response.destroy();
  const initContainers = [{ name: 'init', image: front.name(image) }];
  const unsigned = await registry.push('shop/unsigned');
  expect(await verifierWith().judge(policy, unsigned.direct, { initContainers })).toMatch(/^fail.*no signatures found/);
});

test.concurrent('a request is repeated after the pause that Retry-After asks for', async () => {
  const front = await registry.front();
  const times = [];
  front.intercept = (_, response) =>
    times.push(performance.now()) === 1 && response.writeHead(429, { 'retry-after': '1' }).end();
  expect(await verifierWith().images.digestOf(front.name(image, 'v1'), {})).toEqual({ digest: image.digest });
  expect(times[1] - times[0]).toBeGreaterThan(990);
});

test.concurrent.each([
  ['blobs/', '{}', 'digest mismatch'],
  ['manifests/sha256:', '{}', 'digest mismatch'],
  ['manifests/v1', '{}', 'digest mismatch'],
  ['manifests/v1', Buffer.alloc(10_000_001), 'sent over 10000000 bytes'],
])('altered content under %s is refused', async (place, body, cause) => {
  const front = await registry.front();
  front.intercept = ({ url }, response) =>
    url.includes(place) && response.writeHead(200, { 'docker-content-digest': image.digest }).end(body);
  expect(await verifierWith().judge(policy, front.name(image, 'v1'))).toMatch(new RegExp(`^fail.*${cause}`));
});

test.concurrent('the referrers API is used where there is one, page by page', async () => {
  const front = await registry.front();
  const tag = image.digest.replace(':', '-');
  const pages = { first: { manifests: [] }, second: await registry.read('shop/app', `manifests/${tag}`) };
  front.intercept = ({ url }, response) => {
    if (url.endsWith('?page=2')) return response.end(JSON.stringify(pages.second));
    return (
      url.includes('/referrers/') &&
      response.writeHead(200, { link: `<${url}?page=2>; rel="next"` }).end(JSON.stringify(pages.first))
    );
  };
  expect(await verifierWith().judge(policy, front.name(image))).toMatch(/^pass/);
  expect(front.requests).not.toContain(`/v2/shop/app/manifests/${tag}`);
});

test.concurrent(
  "a token is got with a pull Secret of the policy, the Pod or the install, and not with another's",
  async () => {
    const front = await registry.front();
    front.intercept = tokenAuth(front, 'robot', 'sesame');
    const right = { [front.host]: { auth: btoa('robot:sesame') } };
    const objects = [
      pullSecret('reeve', 'right', right),
      pullSecret('shop', 'own', right),
      pullSecret('reeve', 'wrong', { [`http://${front.host}/v1/`]: { username: 'robot', password: 'no' } }),
      pullSecret('reeve', 'elsewhere', { [`${front.host}/other`]: right[front.host] }),
    ];
    const { judge } = verifierWith({ objects });
    const using = (...secrets) =>
      verifyImagesPolicy('shop', { imageRegistryCredentials: { secrets }, ...signedBy(keyEntry(cosign)) });
    const name = front.name(image, 'v1');

    expect(await judge(using('wrong', 'right'), name)).toMatch(/^pass/);
    expect(await judge(policy, name, { imagePullSecrets: [{ name: 'own' }] })).toMatch(/^pass/);
    expect(await judge(using('wrong'), name)).toMatch(/^fail.*refused the credentials for shop\/app$/);
    expect(await judge(using('elsewhere', 'gone'), name)).toMatch(
      /^fail.*needs credentials for shop\/app; the pull Secret gone does not exist$/,
    );
    expect(await verifierWith({ objects, flags: { imagePullSecrets: 'shop/own' } }).judge(policy, name)).toMatch(
      /^pass/,
    );
  },
);

test.concurrent(
  'a Docker credential helper signs in with basic auth, for reeve apply and test only with --registry',
  async () => {
    const front = await registry.front();
    front.intercept = ({ headers }, response) =>
      headers.authorization !== `Basic ${btoa('robot:sesame')}` &&
      response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    const folder = path.join(registry.folder, 'docker');
    await mkdir(folder);
    const helper = path.join(folder, 'docker-credential-test');
    await writeFile(
      helper,
      `#!/bin/sh\n[ "$(cat)" = "${front.host}" ] && echo '{"Username":"robot","Secret":"sesame"}'\n`,
    );
    await chmod(helper, 0o755);
    await writeFile(path.join(folder, 'config.json'), JSON.stringify({ credHelpers: { [front.host]: 'test' } }));

    const context = [
      {
        name: 'user',
        imageRegistry: {
          reference: '{{ request.object.spec.containers[0].image }}',
          jmesPath: 'configData.config.User',
        },
      },
    ];
    const deny = { conditions: [{ key: '{{ user }}', operator: 'NotEquals', value: 'app' }] };
    const rules = [
      ...policy.spec.rules,
      { name: 'user', match: policy.spec.rules[0].match, context, validate: { deny } },
    ];
    const pod = { ...podOf('shop', front.name(image, 'v1')), metadata: { namespace: 'shop', name: 'app' } };
    const files = await Promise.all(
      [{ ...policy, spec: { rules } }, pod].map((each) => cosign.file(JSON.stringify(each))),
    );
    const env = { DOCKER_CONFIG: folder, PATH: `${folder}:${process.env.PATH}`, REEVE_REGISTRY_TIMEOUT: '30s' };
    const apply = (...flags) =>
      run(process.execPath, [REEVE, 'apply', files[0], '--resource', files[1], ...flags], { env });

    const signedIn = await apply('--registry');
    expect(signedIn).toMatchObject({ code: 0, stdout: expect.stringContaining('pass: 2, fail: 0') });
    expect(signedIn.stdout).toContain(`${front.name(image, 'v1')}@${image.digest}`);
    expect(await apply()).toMatchObject({ code: 1, stdout: expect.stringContaining('needs credentials') });

    const results = ['signed', 'user'].map((rule) => ({
      policy: 'shop',
      rule,
      kind: 'Pod',
      resources: ['app'],
      result: 'pass',
    }));
    const [policies, resources] = files.map((file) => [path.basename(file)]);
    const spec = {
      apiVersion: 'cli.kyverno.io/v1alpha1',
      kind: 'Test',
      metadata: { name: 'images' },
      policies,
      resources,
      results,
    };
    await writeFile(path.join(registry.folder, 'kyverno-test.yaml'), JSON.stringify(spec));
    expect(
      await run(process.execPath, [REEVE, 'test', registry.folder, '--strict', '--registry'], { env }),
    ).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('2 tests passed'),
    });
  },
);

test.concurrent('an index is verified as a whole, and described by its linux/amd64 image', async () => {
  const images = await Promise.all(
    ['arm64', 'amd64'].map((architecture) => registry.push('shop/multi', { architecture })),
  );
  const manifests = images.map(({ digest, size }, i) => ({
    mediaType: OCI_MANIFEST,
    digest,
    size,
    platform: { os: 'linux', architecture: i ? 'amd64' : 'arm64' },
  }));
  const index = await cosign.sign(await registry.putManifest('shop/multi', { manifests }, 'all'), 'tag');
  const name = `${registry.host}/shop/multi:all`;
  const { judge, images: client } = verifierWith();
  expect(await judge(policy, name)).toBe(`pass: verified image signatures for ${index.direct}`);
  expect(await client.metadataOf(name, {})).toMatchObject({
    identifier: 'all',
    resolvedImage: index.direct,
    manifestList: { manifests },
    configData: { architecture: 'amd64' },
  });
  const expression = `images.containers.all(i, image.GetMetadata(i).digest == '${index.digest}' && getImageData(i).config.architecture == 'amd64')`;
  const spec = { validations: [{ expression }], validationConfigurations: { required: false } };
  expect(await judge(imageValidatingPolicy('shop', [], spec), name)).toBe('pass: success');
});

/** Tunnels to `host`, whatever is asked for. */
async function proxyTo(host, onTestFinished) {
  const asked = [];
  const server = createServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    const onward = connect(Number(host.split(':')[1]), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(onward).pipe(socket);
    });
    for (const each of [socket, onward]) each.on('error', () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { asked, env: { HTTPS_PROXY: url, HTTP_PROXY: url } };
}

test.concurrent(
  'a private CA is trusted only when it is given, directly and through HTTPS_PROXY',
  async ({ onTestFinished }) => {
    const lifetimeMs = 3_600_000;
    const authority = await createAuthority({ commonName: 'registries', lifetimeMs });
    const names = { dnsNames: ['registry.test'], ipAddresses: ['127.0.0.1'] };
    const { certificate: cert, key } = await issueCertificate(authority, {
      commonName: 'registry',
      lifetimeMs,
      ...names,
    });
    const front = await registry.front({ cert, key });
    const { asked, env } = await proxyTo(front.host, onTestFinished);
    const { judge } = verifierWith({ env, flags: { registryCaFile: await cosign.file(authority.certificate) } });

    expect(await verifierWith().judge(policy, front.name(image))).toMatch(/^error.*certificate/);
    expect(await judge(policy, front.name(image))).toMatch(/^pass/);
    expect(asked).toEqual([]);
    expect(await judge(policy, 'registry.test/shop/app:v1')).toMatch(/^pass/);
    expect(asked).toContain('registry.test:443');
  },
);

test.concurrent('plain HTTP beyond loopback has to be allowed', async ({ onTestFinished }) => {
  const { env } = await proxyTo((await registry.front()).host, onTestFinished);
  const name = 'registry.test/shop/app:v1';
  expect(await verifierWith({ env }).judge(policy, name)).toMatch(/^error.*plain HTTP needs --allow-insecure-registry/);
  expect(await verifierWith({ env, flags: { allowInsecureRegistry: 'true' } }).judge(policy, name)).toMatch(/^pass/);
});
