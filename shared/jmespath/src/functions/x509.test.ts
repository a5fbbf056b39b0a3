import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { compileExpression } from '../index.ts';

// Made with OpenSSL for these tests.
const CERTIFICATE = `-----BEGIN CERTIFICATE-----
MIIDaTCCAtKgAwIBAgICEjQwDQYJKoZIhvcNAQELBQAwQDELMAkGA1UEBhMCTlox
DDAKBgNVBAoMA29uZTEMMAoGA1UECgwDdHdvMRUwEwYDVQQDDAxzaG9wLmV4YW1w
bGUwHhcNMjYxMjI1MDkyMDQ4WhcNMjcxMjI1MDkyMDQ4WjBAMQswCQYDVQQGEwJO
WjEMMAoGA1UECgwDb25lMQwwCgYDVQQKDAN0d28xFTATBgNVBAMMDHNob3AuZXhh
bXBsZTCBnzANBgkqhkiG9w0BAQEFAAOBjQAwgYkCgYEA2rteG9W2/oY7T79+lqiD
fiamTic5SJ0Y6WNhet6DsYgfmj9q6jhY4QOL4Zyj7cXEYvH7boQXDvm6Fqelv++U
L9SZ8VwGmZA3a+zQAjXQVl1w2CtWqwGbgKBS9OZNzEq8DpAReEJvLQXgjJTXuchb
0hUOB+Y5B7DQOITBfSgGEHsCAwEAAaOCAXAwggFsMB0GA1UdDgQWBBSochznX5A2
kMabP+oxp6SaXwjYsDAfBgNVHSMEGDAWgBSochznX5A2kMabP+oxp6SaXwjYsDAP
BgNVHRMBAf8EBTADAQH/MFwGA1UdEQRVMFOCDHNob3AuZXhhbXBsZYcECgAAAYcQ
/QAAAAAAAAAAAAAAAAAAAYEQb3BzQHNob3AuZXhhbXBsZYYZc3BpZmZlOi8vc2hv
cC5leGFtcGxlL3dlYjAOBgNVHQ8BAf8EBAMCAoQwIgYDVR0lBBswGQYIKwYBBQUH
AwEGCCsGAQUFBwMCBgMqAwQwHwYDVR0eAQH/BBUwE6ARMA+CDS5zaG9wLmV4YW1w
bGUwLwYIKwYBBQUHAQEEIzAhMB8GCCsGAQUFBzABhhNodHRwOi8vb2NzcC5leGFt
cGxlMCMGA1UdHwQcMBowGKAWoBSGEmh0dHA6Ly9jcmwuZXhhbXBsZTAQBgNVHSAE
CTAHMAUGAyoDBTANBgkqhkiG9w0BAQsFAAOBgQB2RIgRnU26E+CZbvYeK22Zdsby
QpSEtRsRBDwTS4MBsoTmuroFbMO5xyHlf699xHgG9CGS+cBHcSc9pRBY9n21/Z2+
t35B6WkPC/fi9yJ5s6K9eD0kKaUBwwSZCFVnlMglfrid2dcON16o7ZwCMGsHZd1h
E71qArQHCVJTfvSHAQ==
-----END CERTIFICATE-----`;
const REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIIBkzCB/QIBADAmMREwDwYDVQQKDAhidWlsZGVyczERMA8GA1UEAwwIZGVwbG95
ZXIwgZ8wDQYJKoZIhvcNAQEBBQADgY0AMIGJAoGBANq7XhvVtv6GO0+/fpaog34m
pk4nOUidGOljYXreg7GIH5o/auo4WOEDi+Gco+3FxGLx+26EFw75uhanpb/vlC/U
mfFcBpmQN2vs0AI10FZdcNgrVqsBm4CgUvTmTcxKvA6QEXhCby0F4IyU17nIW9IV
DgfmOQew0DiEwX0oBhB7AgMBAAGgLjAsBgkqhkiG9w0BCQ4xHzAdMBsGA1UdEQQU
MBKCEGRlcGxveWVyLmV4YW1wbGUwDQYJKoZIhvcNAQELBQADgYEAusNxUu1p+EPf
5mr0WbwUJnyxMU7vmIIwZQInl32pLZxjMWPQxwD6qBePd26UrSZa5rATmm/JD7mx
WGk0tBnxgmklShR32paelr9Y+GM3MDjHNtsUbB84JSrPnTTpTlfknguoMT2QmbhF
uQjJzfBLwrR0JpopC9faO0vr73l7Ejw=
-----END CERTIFICATE REQUEST-----`;
const BARE_REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIIBTjCBuAIBADAPMQ0wCwYDVQQDDARiYXJlMIGfMA0GCSqGSIb3DQEBAQUAA4GN
ADCBiQKBgQDau14b1bb+hjtPv36WqIN+JqZOJzlInRjpY2F63oOxiB+aP2rqOFjh
A4vhnKPtxcRi8ftuhBcO+boWp6W/75Qv1JnxXAaZkDdr7NACNdBWXXDYK1arAZuA
oFL05k3MSrwOkBF4Qm8tBeCMlNe5yFvSFQ4H5jkHsNA4hMF9KAYQewIDAQABoAAw
DQYJKoZIhvcNAQELBQADgYEAhlq5SoYifBQqCG1O7EW4BbLdF2WkFunlOHVjXE/n
+ete8H+vO8crL0oZ6FozQ7lGrqFuj9SwFWIInzGF5xyoEvAsUcbKyg6eM62nmBtc
hZTXhqdhLpCK84gzTmIpdHjD018Y6+wD+LmsVlMjhvn4Isz1f/yd8Iifqo7z9S/6
Q5I=
-----END CERTIFICATE REQUEST-----`;
const ED25519_REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIGLMD8CAQAwDDEKMAgGA1UEAwwBZTAqMAUGAytlcAMhAAQRKF10s88LLtHhWGMg
oCas8k7OpF6EkQeBfrT77Hg3oAAwBQYDK2VwA0EAe22Mn/VNVtIxysYqA3cDWtfI
6NF4vSPNjPsCNa8bTsUlCBHbbVWrB91vBk8vaqPKMR6uizE+Ei/1IclthTW+Dw==
-----END CERTIFICATE REQUEST-----`;
const NOT_AFTER = '2027-12-25T09:20:48Z';

const decode = (pem) => compileExpression('x509_decode(@)').evaluate(pem, { now: () => 0, random: () => 0 });

test('decodes a certificate under the field names that policies read', () => {
  const reference = new X509Certificate(CERTIFICATE);
  const name = { CommonName: 'shop.example', Country: ['NZ'], Organization: ['one', 'two'], Locality: null };
  expect(decode(`leading text\n${CERTIFICATE}\n${REQUEST}`)).toMatchObject({
    Raw: reference.raw.toString('base64'),
    RawSubjectPublicKeyInfo: reference.publicKey.export({ type: 'spki', format: 'der' }).toString('base64'),
    PublicKey: { N: String(BigInt(`0x${reference.toLegacyObject().modulus}`)), E: 65537 },
    Version: 3,
    SerialNumber: 4660,
    SignatureAlgorithm: 4,
    Subject: name,
    Issuer: name,
    NotAfter: NOT_AFTER,
    IsCA: true,
    MaxPathLen: -1,
    KeyUsage: 33,
    ExtKeyUsage: [1, 2],
    UnknownExtKeyUsage: [[1, 2, 3, 4]],
    DNSNames: ['shop.example'],
    IPAddresses: ['10.0.0.1', 'fd00::1'],
    EmailAddresses: ['ops@shop.example'],
    URIs: [{ Scheme: 'spiffe', Host: 'shop.example', Path: '/web' }],
    PermittedDNSDomains: ['.shop.example'],
    PermittedDNSDomainsCritical: true,
    ExcludedDNSDomains: null,
    OCSPServer: ['http://ocsp.example'],
    CRLDistributionPoints: ['http://crl.example'],
    Policies: ['1.2.3.5'],
  });
});

test('decodes a certificate request', () => {
  expect(decode(REQUEST)).toMatchObject({
    Version: 0,
    Subject: {
      CommonName: 'deployer',
      Names: [
        { Type: [2, 5, 4, 10], Value: 'builders' },
        { Type: [2, 5, 4, 3], Value: 'deployer' },
      ],
    },
    DNSNames: ['deployer.example'],
    Extensions: [{ Id: [2, 5, 29, 17], Critical: false }],
  });
  expect(decode(BARE_REQUEST)).toMatchObject({ Subject: { CommonName: 'bare' }, DNSNames: null, Extensions: null });
});

test('gives plain JSON', () => {
  const decoded = decode(CERTIFICATE);
  expect(decoded).toStrictEqual(JSON.parse(JSON.stringify(decoded)));
});

test.each([
  ['failed to decode PEM block', 'nothing'],
  ['neither contains a CERTIFICATE', CERTIFICATE.replaceAll('CERTIFICATE', 'PUBLIC KEY')],
  ['malformed certificate', REQUEST.replaceAll(' REQUEST', '')],
  ['should use rsa algorithm', ED25519_REQUEST],
])('fails with "%s"', (message, pem) => {
  expect(() => decode(pem)).toThrow(message);
});
