export { createAuthority, issueCertificate } from './certificates.ts';
export type { AuthorityOptions, CertificateOptions, KeyPair } from './certificates.ts';
export { canIssue, certificatesIn, checkKeyPair, expiryOf, isSignedBy } from './inspection.ts';
