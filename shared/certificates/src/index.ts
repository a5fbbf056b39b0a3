export { createAuthority, issueCertificate } from './certificates.ts';
export type { AuthorityOptions, CertificateOptions, KeyPair } from './certificates.ts';
