import type { CosignSigner } from '@reeve/engine';
import { memberAt } from '@reeve/json';
import type { TransparencyLogEntry } from '@sigstore/bundle';
// The library's Verifier wants all of Sigstore's public conventions at once, so its checks are taken one by one.
import { verifyTLogBody, verifyTLogInclusion } from '@sigstore/verify/dist/tlog/index.js';
import { parseObject } from '../metadata.ts';
import { reading, Refusal, sift } from '../refusal.ts';
import { digestOf } from '../registry/repository.ts';
import { stampedTime } from '../timestamps.ts';
import type { Evidence } from './evidence.ts';
import type { Trust } from './trust.ts';

const MAX_CHECKPOINT_NAMES = 100;

function checkEntryIsOf({ payload, signature, envelope }: Evidence, entry: TransparencyLogEntry): void {
  const { kind, version } = entry.kindVersion;
  // The library does not know the entry that cosign makes for an attestation in the tag layout.
  if (envelope && kind === 'intoto' && version === '0.0.1') {
    const logged = memberAt(parseObject('the log entry', entry.canonicalizedBody), 'spec', 'content', 'hash', 'value');
    if (typeof logged !== 'string' || `sha256:${logged}` !== digestOf(envelope)) throw new Error('digest mismatch');
    return;
  }
  verifyTLogBody(entry, {
    signature,
    compareSignature: (logged) => logged.equals(signature),
    compareDigest: (logged) => `sha256:${logged.toString('hex')}` === digestOf(payload),
    verifySignature: () => false,
  });
}

/**
 * The library reads the name on a checkpoint's signature as a pattern for the log's URL, which a policy that gives only
 * a key does not have. The key alone decides, so each log takes the names; one that is no plain name is refused.
 */
function underNamesOf({ inclusionProof }: TransparencyLogEntry, tlogs: Trust['tlogs']): Trust['tlogs'] {
  const lines = inclusionProof?.checkpoint?.envelope.matchAll(/\u2014 (\S+) /g) ?? [];
  const names = Array.from(lines, ([, name = '']) => name);
  if (names.length > MAX_CHECKPOINT_NAMES || !names.every((name) => /^[\w.:/@-]{1,253}$/.test(name)))
    throw new Error('the checkpoint is malformed');
  return tlogs.map((log) => ({ ...log, baseURL: names.join(' ') }));
}

/** An entry's time counts only with a promise, since a proof of inclusion does not cover it. */
function loggedTimes(evidence: Evidence, { tlogs }: Trust): Date[] {
  const { passed, reasons } = sift(evidence.logEntries, (entry) =>
    reading('the transparency log entry could not be verified', () => {
      verifyTLogInclusion(entry, underNamesOf(entry, tlogs));
      checkEntryIsOf(evidence, entry);
      return entry.inclusionPromise ? [new Date(Number(entry.integratedTime) * 1000)] : [];
    }),
  );
  if (passed.length > 0) return passed.flat();
  throw new Refusal(reasons || 'signature not found in transparency log: it carries no log entry');
}

/** When trusted parties saw the signature. Refuses one that should be in a transparency log, and does not prove it. */
export function witnessedTimes(evidence: Evidence, signer: CosignSigner, trust: Trust): Date[] {
  const { timestamps, envelope, signature } = evidence;
  const stamped = sift(timestamps, (stamp) => stampedTime(stamp, envelope ?? signature, trust.timestampAuthorities));
  if (signer.tsaChain && stamped.passed.length === 0 && stamped.reasons) throw new Refusal(stamped.reasons);
  return [...stamped.passed, ...(signer.ignoreTlog ? [] : loggedTimes(evidence, trust))];
}
