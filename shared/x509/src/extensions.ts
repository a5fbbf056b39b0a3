import { AsnConvert } from '@peculiar/asn1-schema';
import * as x509 from '@peculiar/asn1-x509';
import type { Json, JsonObject } from '@reeve/json';

type Extensions = readonly x509.Extension[];

/** In the order of Go's numbers for them: any, server, client, code signing, email, IPsec (three), time, OCSP... */
const EXTENDED_KEY_USAGES = [
  '2.5.29.37.0',
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((arc) => `1.3.6.1.5.5.7.3.${arc}`),
  '1.3.6.1.4.1.311.10.3.3',
  '2.16.840.1.113730.4.1',
  '1.3.6.1.4.1.311.2.1.22',
  '1.3.6.1.4.1.311.61.1.1',
];

const URI = /^(?:([^:/?#]+):)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s;

export function listExtensions(extensions: Extensions): JsonObject {
  const listed = Array.from(extensions, ({ extnID, critical, extnValue }) => ({
    Id: oidParts(extnID),
    Critical: critical,
    Value: base64(extnValue.buffer),
  }));
  return { Extensions: orNull(listed), ExtraExtensions: null };
}

export function alternativeNames(extensions: Extensions): JsonObject {
  const names = [...(find(extensions, x509.id_ce_subjectAltName, x509.SubjectAlternativeName) ?? [])];
  return {
    DNSNames: orNull(names.map((name) => name.dNSName)),
    EmailAddresses: orNull(names.map((name) => name.rfc822Name)),
    IPAddresses: orNull(names.map((name) => name.iPAddress)),
    URIs: orNull(names.map(({ uniformResourceIdentifier: uri }) => (uri === undefined ? undefined : uriParts(uri)))),
  };
}

/** The extensions that Go spells out for a certificate but not for a request. */
export function certificateExtensions(extensions: Extensions): JsonObject {
  const basic = find(extensions, x509.id_ce_basicConstraints, x509.BasicConstraints);
  const usages = [...(find(extensions, x509.id_ce_extKeyUsage, x509.ExtendedKeyUsage) ?? [])];
  const policies = [...(find(extensions, x509.id_ce_certificatePolicies, x509.CertificatePolicies) ?? [])];
  return {
    BasicConstraintsValid: basic !== undefined,
    IsCA: basic?.cA ?? false,
    MaxPathLen: basic === undefined ? 0 : (basic.pathLenConstraint ?? -1),
    MaxPathLenZero: basic?.pathLenConstraint === 0,
    KeyUsage: keyUsageBits(find(extensions, x509.id_ce_keyUsage, x509.KeyUsage)),
    ExtKeyUsage: orNull(usages.map((oid) => EXTENDED_KEY_USAGES.indexOf(oid)).filter((usage) => usage >= 0)),
    UnknownExtKeyUsage: orNull(usages.filter((oid) => !EXTENDED_KEY_USAGES.includes(oid)).map(oidParts)),
    SubjectKeyId: base64(find(extensions, x509.id_ce_subjectKeyIdentifier, x509.SubjectKeyIdentifier)?.buffer),
    AuthorityKeyId: base64(
      find(extensions, x509.id_ce_authorityKeyIdentifier, x509.AuthorityKeyIdentifier)?.keyIdentifier?.buffer,
    ),
    Policies: orNull(policies.map((policy) => policy.policyIdentifier)),
    PolicyIdentifiers: orNull(policies.map((policy) => oidParts(policy.policyIdentifier))),
    ...issuerLocations(extensions),
    ...nameConstraints(extensions),
  };
}

/** Bit 0 is the first bit of the first byte. */
function keyUsageBits(usage: x509.KeyUsage | undefined): number {
  const [first = 0, second = 0] = new Uint8Array(usage?.value ?? []);
  let bits = second & 0x80 ? 256 : 0;
  for (let bit = 0; bit < 8; bit++) if (first & (0x80 >> bit)) bits += 1 << bit;
  return bits;
}

function issuerLocations(extensions: Extensions): JsonObject {
  const access = [...(find(extensions, x509.id_pe_authorityInfoAccess, x509.AuthorityInfoAccessSyntax) ?? [])];
  const points = [...(find(extensions, x509.id_ce_cRLDistributionPoints, x509.CRLDistributionPoints) ?? [])];
  const uris = (names: x509.GeneralName[]): Json => orNull(names.map((name) => name.uniformResourceIdentifier));
  const accessedBy = (method: string): Json =>
    uris(access.filter(({ accessMethod }) => accessMethod === method).map(({ accessLocation }) => accessLocation));
  return {
    OCSPServer: accessedBy(x509.id_ad_ocsp),
    IssuingCertificateURL: accessedBy(x509.id_ad_caIssuers),
    CRLDistributionPoints: uris(points.flatMap((point) => [...(point.distributionPoint?.fullName ?? [])])),
  };
}

function nameConstraints(extensions: Extensions): JsonObject {
  const constraints = find(extensions, x509.id_ce_nameConstraints, x509.NameConstraints);
  const describe = (prefix: string, subtrees: readonly x509.GeneralSubtree[] = []): JsonObject => ({
    [`${prefix}DNSDomains`]: orNull(Array.from(subtrees, ({ base }) => base.dNSName)),
    [`${prefix}EmailAddresses`]: orNull(Array.from(subtrees, ({ base }) => base.rfc822Name)),
    [`${prefix}URIDomains`]: orNull(Array.from(subtrees, ({ base }) => base.uniformResourceIdentifier)),
  });
  return {
    PermittedDNSDomainsCritical: extensions.some((it) => it.extnID === x509.id_ce_nameConstraints && it.critical),
    ...describe('Permitted', constraints?.permittedSubtrees),
    ...describe('Excluded', constraints?.excludedSubtrees),
  };
}

function uriParts(uri: string): JsonObject {
  const [, scheme = '', host, path = '', query = '', fragment = ''] = URI.exec(uri) ?? [];
  const isOpaque = scheme !== '' && host === undefined && !path.startsWith('/');
  return {
    Scheme: scheme.toLowerCase(),
    Opaque: isOpaque ? path : '',
    Host: host ?? '',
    Path: isOpaque ? '' : decodeURIComponent(path),
    RawQuery: query,
    Fragment: decodeURIComponent(fragment),
  };
}

function find<T>(extensions: Extensions, id: string, schema: new () => T): T | undefined {
  const extension = extensions.find(({ extnID }) => extnID === id);
  return extension && AsnConvert.parse(extension.extnValue, schema);
}

/** Go writes an empty list as null. */
export function orNull(items: readonly (Json | undefined)[]): Json {
  const present = items.filter((item) => item !== undefined);
  return present.length === 0 ? null : present;
}

export function base64(bytes: ArrayBufferLike | undefined): string | null {
  return bytes === undefined ? null : Buffer.from(bytes).toString('base64');
}

export function oidParts(oid: string): number[] {
  return oid.split('.').map(Number);
}
