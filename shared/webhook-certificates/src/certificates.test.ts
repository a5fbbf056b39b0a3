import { createAuthority, expiryOf, issueCertificate, isSignedBy } from '@reeve/certificates';
import { installNames } from '@reeve/install';
import { KubeError } from '@reeve/kube';
import { describe, expect, test } from 'vitest';
import { Handover } from './handover.ts';
import { renewOwn } from './own.ts';
import { dataOf } from './secrets.ts';
import { readSupplied } from './supplied.ts';

const HOUR = 3_600_000;
const names = installNames({ installName: 'reeve' });
const lifetimes = { caLifetime: 12 * HOUR, certificateLifetime: 8 * HOUR };

async function made({ ca = 12 * HOUR, leaf = 8 * HOUR, host = names.serviceHost } = {}) {
  const authority = await createAuthority({ commonName: 'ca', lifetimeMs: ca });
  const serving = await issueCertificate(authority, { commonName: 'leaf', dnsNames: [host], lifetimeMs: leaf });
  return { authority: authority.certificate, serving, caData: dataOf(authority), leafData: dataOf(serving) };
}

/** Secrets with the API server's compare-and-swap. */
function secrets({ caData, leafData } = {}) {
  const stored = new Map();
  const put = (name, data, version = 0) => stored.set(name, { metadata: { name, resourceVersion: version + 1 }, data });
  if (caData) put(names.secrets.authority, caData);
  if (leafData) put(names.secrets.certificate, leafData);
  const write = async ({ metadata: { name, resourceVersion }, data }) => {
    if (stored.get(name)?.metadata.resourceVersion !== resourceVersion) throw new KubeError(409, {});
    put(name, data, resourceVersion);
  };
  return { get: async ({ name }) => stored.get(name), create: write, update: write };
}

describe("Reeve's own certificates", () => {
  test('replicas that start together end with the same ones', async () => {
    const kube = secrets();
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => renewOwn(kube, names, lifetimes)));
    expect(others).toEqual([first, first]);
    expect(isSignedBy(first.serving.certificate, first.authority)).toBe(true);
  });

  test.each([
    ['both are young', {}, { ca: true, leaf: true }],
    ['the certificate is near its end', { leaf: HOUR }, { ca: true, leaf: false }],
    ['the certificate is for another host', { host: 'other.svc' }, { ca: true, leaf: false }],
    ['the CA is near its end', { ca: 3 * HOUR }, { ca: false, leaf: false }],
  ])('when %s (%j), these are kept: %j', async (_, how, kept) => {
    const before = await made(how);
    const after = await renewOwn(secrets(before), names, lifetimes);
    const leaf = after.serving.certificate === before.serving.certificate;
    expect({ ca: after.authority === before.authority, leaf }).toEqual(kept);
  });

  test('a certificate does not outlive its CA', async () => {
    const { caData } = await made({ ca: 5 * HOUR });
    const { authority, serving } = await renewOwn(secrets({ caData }), names, lifetimes);
    expect(Math.abs(expiryOf(serving.certificate) - expiryOf(authority))).toBeLessThan(60_000);
  });
});

describe('supplied certificates', () => {
  test('the CA is read from ca.crt, or else from its own Secret', async () => {
    const { authority, serving, caData, leafData } = await made();
    const beside = secrets({ leafData: { ...leafData, 'ca.crt': caData['tls.crt'] } });
    expect(await readSupplied(beside, names)).toEqual({ authority, serving });
    expect(await readSupplied(secrets({ leafData, caData }), names)).toEqual({ authority, serving });
  });

  test('what is wrong with them is named', async () => {
    const [good, foreign] = [await made(), await made({ host: 'other.svc' })];
    await expect(readSupplied(secrets(), names)).rejects.toThrow('must hold a tls.crt and its tls.key');
    await expect(readSupplied(secrets(foreign), names)).rejects.toThrow('is not for reeve-svc.reeve.svc');
    await expect(readSupplied(secrets({ ...good, caData: foreign.caData }), names)).rejects.toThrow(
      'the CA that signed',
    );
  });
});

describe('a handover to a new CA', () => {
  test('trusts both, then serves the new certificate, and last drops the old CA', async () => {
    const [old, next] = [await made(), await made()];
    const start = Date.now();
    const handover = new Handover(old);
    const at = (seconds, trusted) => {
      handover.noteStored(next, start + seconds * 1000);
      if (handover.pending) handover.noteTrust(trusted, start + seconds * 1000);
      return [handover.authority, handover.serving];
    };
    const both = next.authority + old.authority;
    expect(at(0, false)).toEqual([both, old.serving]);
    expect(at(100, false)).toEqual([both, old.serving]);
    expect(at(101, true)).toEqual([both, old.serving]);
    expect(at(103, true)).toEqual([both, next.serving]);
    expect(at(162, true)).toEqual([both, next.serving]);
    expect(at(163, true)).toEqual([next.authority, next.serving]);
  });

  test('does not wait with a certificate that has expired', async () => {
    const [old, next] = [await made(), await made()];
    const handover = new Handover(old);
    handover.noteStored(next, Date.now());
    handover.noteTrust(false, Date.now() + 9 * HOUR);
    expect(handover.serving).toEqual(next.serving);
  });
});
