import { createHash, sign, X509Certificate } from 'node:crypto';
import { ASN1Obj } from '@sigstore/core';
import { certify } from './certificates.ts';

const hash = (content) => createHash('sha256').update(content).digest();
const number = (value: number, bytes: number) => Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
const sized = (bytes: number, content: Buffer) => Buffer.concat([number(content.length, bytes), content]);

export function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const width = content.length < 256 ? 1 : 2;
  return Buffer.concat([Buffer.from(content.length < 128 ? [tag] : [tag, 0x80 + width]), sized(width, content)]);
}

const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const integer = (value: number) => der(0x02, number(value, 1));
const oid = (hex: string) => der(0x06, Buffer.from(hex, 'hex'));
const OIDS = {
  sha256: oid('608648016503040201'),
  ecdsaWithSha256: oid('2a8648ce3d040302'),
  signedData: oid('2a864886f70d010702'),
  messageDigest: oid('2a864886f70d010904'),
  tstInfo: oid('2a864886f70d0109100104'),
};

export const logIdOf = (publicKey) => hash(publicKey.export({ type: 'spki', format: 'der' }));

const signedPartOf = (certificate) => ASN1Obj.parseBuffer(certificate.der).subs[0];

/** A certificate with an embedded SCT, as RFC 6962 lays that out. */
export async function certificateWithSct(options, { publicKey, privateKey }) {
  const draft = signedPartOf(await certify('signer', options)).toDER();
  const issuerId = logIdOf(new X509Certificate(options.issuer.pem).publicKey);
  const [time, noExtensions] = [number(options.from, 8), number(0, 2)];
  const signed = Buffer.concat([number(0, 2), time, number(1, 2), issuerId, sized(3, draft), noExtensions]);
  const signature = Buffer.concat([Buffer.from([4, 3]), sized(2, sign('sha256', signed, privateKey))]);
  const sct = Buffer.concat([number(0, 1), logIdOf(publicKey), time, noExtensions, signature]);
  const extension = ['1.3.6.1.4.1.11129.2.4.2', der(0x04, sized(2, sized(2, sct)))];
  return certify('signer', { ...options, extensions: [...options.extensions, extension] });
}

/** An RFC 3161 token that says that `data` existed at `time`. */
export function timestampToken(data: Buffer, time: number, authority): Buffer {
  const when = der(0x18, Buffer.from(new Date(time).toISOString().replace(/[-:T]|\.\d+/g, '')));
  const info = sequence(
    integer(1),
    oid('2a03'),
    sequence(sequence(OIDS.sha256), der(0x04, hash(data))),
    integer(1),
    when,
  );
  const attribute = sequence(OIDS.messageDigest, der(0x31, der(0x04, hash(info))));
  const [, serial, , issuer] = signedPartOf(authority).subs.map((each) => each.toDER());
  const signature = der(0x04, sign('sha256', der(0x31, attribute), authority.key));
  const signer = sequence(
    integer(1),
    sequence(issuer, serial),
    sequence(OIDS.sha256),
    der(0xa0, attribute),
    sequence(OIDS.ecdsaWithSha256),
    signature,
  );
  const content = sequence(OIDS.tstInfo, der(0xa0, der(0x04, info)));
  const signedData = sequence(
    integer(3),
    der(0x31, sequence(OIDS.sha256)),
    content,
    der(0xa0, authority.der),
    der(0x31, signer),
  );
  return sequence(OIDS.signedData, der(0xa0, signedData));
}

/** The response in which an authority grants that token. */
export const timestamp = (data: Buffer, time: number, authority) =>
  sequence(sequence(integer(0)), timestampToken(data, time, authority));
