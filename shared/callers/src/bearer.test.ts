import { createAuthority, issueCertificate } from '@reeve/certificates';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Authenticator, credentialHeaders, proveCertificate } from './index.ts';

const lifetimeMs = 3_600_000;
const authority = await createAuthority({ commonName: 'clients', lifetimeMs: 2 * lifetimeMs });
const pair = await issueCertificate(authority, { commonName: 'team-a', lifetimeMs });

const reviews = {
  userOf: async (token) => (token === 'unknown' ? undefined : { username: token, groups: [] }),
  clientAuthorities: async () => authority.certificate,
};
const userOf = (headers) => new Authenticator(reviews, 'console').userOf(new Headers(headers));

test('a certificate is proved for five minutes, to any replica', async () => {
  const headers = credentialHeaders({ ...pair, token: 'other' });
  expect(await userOf(headers)).toMatchObject({ username: 'team-a' });
  vi.setSystemTime(Date.now() + 5 * 60_000 + 1_000);
  onTestFinished(() => void vi.useRealTimers());
  await expect(userOf(headers)).rejects.toThrow('over five minutes old');
});

test("a proof that was made for the console's sign-in is not taken", async () => {
  const proof = Buffer.from(JSON.stringify(proveCertificate(pair, new Date().toISOString()))).toString('base64url');
  await expect(userOf({ authorization: `Bearer reeve-certificate.${proof}` })).rejects.toThrow('signature');
});

test.for([{}, { authorization: 'Bearer unknown' }, { authorization: 'Bearer reeve-certificate.x' }])(
  '%j is refused',
  (headers) => expect(userOf(headers)).rejects.toMatchObject({ status: 401 }),
);

test("only the console asks on another's behalf", async () => {
  const admin = { username: 'admin', groups: ['system:masters'] };
  expect(await userOf(credentialHeaders({ token: 'console' }, admin))).toEqual(admin);
  await expect(userOf(credentialHeaders({ token: 'tenant' }, admin))).rejects.toMatchObject({ status: 403 });
});
