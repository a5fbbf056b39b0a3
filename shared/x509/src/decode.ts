import { createPublicKey } from 'node:crypto';
import { CertificationRequest } from '@peculiar/asn1-csr';
import { AsnConvert } from '@peculiar/asn1-schema';
import { Certificate, Extensions, type Name, type SubjectPublicKeyInfo, type Time } from '@peculiar/asn1-x509';
import type { JsonObject } from '@reeve/json';
import { alternativeNames, base64, certificateExtensions, listExtensions, oidParts, orNull } from './extensions.ts';

const PEM_BLOCK = /^-----BEGIN ([A-Z0-9 ]+)-----([A-Za-z0-9+/=\s]+)-----END \1-----/m;
const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';

/** Go's numbers for the RSA key algorithm, and for signature algorithms. Zero means unknown. */
const RSA = 1;
const SIGNATURE_ALGORITHMS = new Map([
  ['1.2.840.113549.1.1.4', 2],
  ['1.2.840.113549.1.1.5', 3],
  ['1.2.840.113549.1.1.11', 4],
  ['1.2.840.113549.1.1.12', 5],
  ['1.2.840.113549.1.1.13', 6],
  ['1.2.840.10045.4.1', 9],
  ['1.2.840.10045.4.3.2', 10],
  ['1.2.840.10045.4.3.3', 11],
  ['1.2.840.10045.4.3.4', 12],
  ['1.3.101.112', 16],
]);

/** Its message never quotes the input. */
export class X509Error extends Error {
  override name = 'X509Error';
}

/**
 * The first PEM block, which has to be a certificate or request with an RSA key. Policies read the field names of Go's
 * x509.Certificate and x509.CertificateRequest, so those are the output.
 */
export function decodeX509(pem: string): JsonObject {
  const [, label, body = ''] = PEM_BLOCK.exec(pem) ?? [];
  if (label === undefined) throw new X509Error('failed to decode PEM block');
  if (label !== 'CERTIFICATE' && label !== 'CERTIFICATE REQUEST') {
    throw new X509Error('PEM block neither contains a CERTIFICATE or CERTIFICATE REQUEST');
  }
  const der = Buffer.from(body, 'base64');
  try {
    return { Raw: der.toString('base64'), ...(label === 'CERTIFICATE' ? certificate(der) : request(der)) };
  } catch (error) {
    throw error instanceof X509Error ? error : new X509Error(`malformed ${label.toLowerCase()}`);
  }
}

function certificate(der: Buffer): JsonObject {
  const parsed = AsnConvert.parse(der, Certificate);
  const {
    version,
    serialNumber,
    issuer,
    subject,
    validity,
    subjectPublicKeyInfo,
    extensions = [],
  } = parsed.tbsCertificate;
  return {
    ...subjectAndKey(subject, subjectPublicKeyInfo),
    RawTBSCertificate: base64(parsed.tbsCertificateRaw),
    RawIssuer: base64(AsnConvert.serialize(issuer)),
    Signature: base64(parsed.signatureValue),
    SignatureAlgorithm: SIGNATURE_ALGORITHMS.get(parsed.signatureAlgorithm.algorithm) ?? 0,
    Version: version + 1,
    SerialNumber: Number(toBigInt(Buffer.from(serialNumber))),
    Issuer: distinguishedName(issuer),
    NotBefore: timestamp(validity.notBefore),
    NotAfter: timestamp(validity.notAfter),
    ...listExtensions(extensions),
    ...alternativeNames(extensions),
    ...certificateExtensions(extensions),
  };
}

function request(der: Buffer): JsonObject {
  const parsed = AsnConvert.parse(der, CertificationRequest);
  const { version, subject, subjectPKInfo, attributes } = parsed.certificationRequestInfo;
  const requested = attributes.find(({ type }) => type === EXTENSION_REQUEST)?.values[0];
  const extensions = requested === undefined ? [] : AsnConvert.parse(requested, Extensions);
  return {
    ...subjectAndKey(subject, subjectPKInfo),
    RawTBSCertificateRequest: base64(parsed.certificationRequestInfoRaw),
    Signature: base64(parsed.signature),
    SignatureAlgorithm: SIGNATURE_ALGORITHMS.get(parsed.signatureAlgorithm.algorithm) ?? 0,
    Version: version,
    ...listExtensions(extensions),
    ...alternativeNames(extensions),
  };
}

function subjectAndKey(subject: Name, keyInfo: SubjectPublicKeyInfo): JsonObject {
  const der = AsnConvert.serialize(keyInfo);
  const key = createPublicKey({ key: Buffer.from(der), format: 'der', type: 'spki' });
  if (key.asymmetricKeyType !== 'rsa') throw new X509Error('certificate should use rsa algorithm');
  const { n = '', e = '' } = key.export({ format: 'jwk' });
  return {
    Subject: distinguishedName(subject),
    RawSubject: base64(AsnConvert.serialize(subject)),
    RawSubjectPublicKeyInfo: base64(der),
    PublicKeyAlgorithm: RSA,
    PublicKey: { N: String(toBigInt(Buffer.from(n, 'base64url'))), E: Number(toBigInt(Buffer.from(e, 'base64url'))) },
  };
}

function distinguishedName(name: Name): JsonObject {
  const attributes = [...name].flatMap((set) => [...set]);
  const valuesOf = (arc: number): string[] =>
    attributes.filter(({ type }) => type === `2.5.4.${arc}`).map(({ value }) => value.toString());
  return {
    CommonName: valuesOf(3).at(-1) ?? '',
    SerialNumber: valuesOf(5).at(-1) ?? '',
    Country: orNull(valuesOf(6)),
    Locality: orNull(valuesOf(7)),
    Province: orNull(valuesOf(8)),
    StreetAddress: orNull(valuesOf(9)),
    Organization: orNull(valuesOf(10)),
    OrganizationalUnit: orNull(valuesOf(11)),
    PostalCode: orNull(valuesOf(17)),
    Names: orNull(attributes.map(({ type, value }) => ({ Type: oidParts(type), Value: value.toString() }))),
    ExtraNames: null,
  };
}

function timestamp(time: Time): string {
  return time.getTime().toISOString().replace('.000Z', 'Z');
}

function toBigInt(bytes: Buffer): bigint {
  return BigInt(`0x${bytes.toString('hex')}`);
}
