export { createAppServer } from './app-server.ts';
export { Authenticator, credentialHeaders } from './bearer.ts';
export { holderOfCertificate, proveCertificate, type CertificateProof } from './certificate-proof.ts';
export { Refusal } from './refusal.ts';
export { callerReviews, REVIEW_LIFE_MS, type CallerReviews, type User } from './reviews.ts';
