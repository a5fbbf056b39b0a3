import { X509Certificate } from 'node:crypto';
import { ASN1Obj, RFC3161Timestamp } from '@sigstore/core';
import { parsed, TIME_STAMPING, trustedPath } from './certificate-path.ts';
import { reading, Refusal } from './refusal.ts';

/** The DER of a PKIStatusInfo that says "granted". */
const GRANTED = Buffer.from([0x30, 0x03, 0x02, 0x01, 0x00]);

/** Sigstore stores an authority's whole response, and Notary only the token within it. The library reads responses. */
function asResponse(der: Buffer): ASN1Obj {
  const given = ASN1Obj.parseBuffer(Buffer.from(der));
  if (!given.subs[0]?.tag.isOID()) return given;
  return new ASN1Obj(given.tag, Buffer.alloc(0), [ASN1Obj.parseBuffer(GRANTED), given]);
}

function certificatesWithin(response: ASN1Obj): X509Certificate[] {
  const signedData = response.subs[1]?.subs[1]?.subs[0];
  const set = signedData?.subs.find(({ tag }) => tag.isContextSpecific(0));
  return set?.subs.map((each) => new X509Certificate(each.toDER())) ?? [];
}

/** The time at which an RFC 3161 authority that `anchors` vouch for saw `data`. */
export function stampedTime(der: Buffer, data: Buffer, anchors: readonly X509Certificate[]): Date {
  return reading('the signed timestamp could not be verified', () => {
    const response = asResponse(der);
    const stamp = new RFC3161Timestamp(response);
    const intermediates = certificatesWithin(response);
    const signer = [...anchors, ...intermediates].find((each) => {
      const { serialNumber, issuer } = parsed(each);
      // Unlike other purposes, this one is never implied (RFC 3161, 2.3).
      const stampsTime = (each.keyUsage as string[] | undefined)?.includes(TIME_STAMPING.oid);
      return stampsTime && serialNumber.equals(stamp.signerSerialNumber) && issuer.equals(stamp.signerIssuer);
    });
    if (!signer) throw new Refusal('the signed timestamp is not from a trusted timestamp authority');
    trustedPath(signer, { anchors, intermediates, time: stamp.signingTime, purpose: TIME_STAMPING });
    stamp.verify(data, signer.publicKey);
    return stamp.signingTime;
  });
}
