import { createHash, X509Certificate, type KeyObject } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { parsePublicKey, type CosignSigner } from '@reeve/engine';
import { TrustedRoot } from '@sigstore/protobuf-specs';
import seeds from '@sigstore/tuf/seeds.json' with { type: 'json' };
import { toTrustMaterial, type TrustMaterial } from '@sigstore/verify';
import { certificatesIn } from '../certificate-path.ts';
import { reading } from '../refusal.ts';

type Log = TrustMaterial['tlogs'][number];
type Authority = TrustMaterial['certificateAuthorities'][number];

/** Whom one signer's signatures are checked against. */
export interface Trust {
  authoritiesAt: (time: Date) => X509Certificate[];
  timestampAuthorities: X509Certificate[];
  tlogs: Log[];
  ctlogs: Log[];
}

const ALWAYS = { start: new Date(0), end: new Date(8.64e15) };

const parseRoot = (text: string): TrustMaterial => toTrustMaterial(TrustedRoot.fromJSON(JSON.parse(text)));

/** Without a file, the public instance's root as Sigstore's TUF client ships it. Nothing is downloaded. */
export async function loadTrustedRoot(file: string | undefined): Promise<TrustMaterial> {
  const shipped = seeds['https://tuf-repo-cdn.sigstore.dev'].targets['trusted_root.json'];
  try {
    return parseRoot(file ? await readFile(file, 'utf8') : Buffer.from(shipped, 'base64').toString());
  } catch (cause) {
    throw new Error(`--trusted-root-file cannot be used: ${(cause as Error).message}`, { cause });
  }
}

export function publicKeyIn(what: string, pem: string): KeyObject {
  return reading(`failed to load ${what} from PEM`, () => parsePublicKey(pem));
}

function logWithKey(what: string, pem: string): Log {
  const publicKey = publicKeyIn(what, pem);
  const logID = createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest();
  return { logID, publicKey, baseURL: '', validFor: ALWAYS };
}

function certificatesOf(authorities: readonly Authority[]): X509Certificate[] {
  return authorities.flatMap(({ certChain }) => certChain.map(({ root }) => new X509Certificate(root.toDER())));
}

/** Each thing that the signer names takes the place of its like in the trusted root. */
export function trustOf(signer: CosignSigner, installs: TrustMaterial): Trust {
  const { trustedRoot, roots, tsaChain, rekorKey, ctKey } = signer;
  const root = trustedRoot ? reading('parsing inline trustedRoot JSON', () => parseRoot(trustedRoot)) : installs;
  const named = roots ? certificatesIn('Root certificates', roots) : undefined;
  return {
    authoritiesAt: (time) =>
      named ??
      certificatesOf(
        root.certificateAuthorities.filter(({ validFor }) => validFor.start <= time && time <= validFor.end),
      ),
    timestampAuthorities: tsaChain
      ? certificatesIn('tsaCertChain', tsaChain)
      : certificatesOf(root.timestampAuthorities),
    tlogs: rekorKey ? [logWithKey("Rekor's public key", rekorKey)] : root.tlogs,
    ctlogs: ctKey ? [logWithKey("the CT log's public key", ctKey)] : root.ctlogs,
  };
}
