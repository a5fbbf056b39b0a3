import { createAuthority, issueCertificate } from '@reeve/certificates';
import { describe, expect, test } from 'vitest';
import { holderOfCertificate, proveCertificate, REVIEW_LIFE_MS } from '@reeve/callers';
import { BUDGET, Permissions } from './permissions.ts';
import { SignIn } from './sign-in.ts';

const lifetimeMs = 3_600_000;
const authority = await createAuthority({ commonName: 'clients', lifetimeMs: 2 * lifetimeMs });
const pair = await issueCertificate(authority, { commonName: 'team-a', lifetimeMs });
const user = { username: 'team-a', groups: ['system:authenticated'] };

describe('a client certificate', () => {
  const holder = (proof, now = Date.now()) => holderOfCertificate(proof, authority.certificate, now);

  test('names its user', () => {
    expect(holder(proveCertificate(pair, 'c')).user).toEqual(user);
  });

  test('is refused without its key, for another challenge, and when it is no certificate', () => {
    expect(() => holder(proveCertificate({ ...pair, key: authority.key }, 'c'))).toThrow('signature');
    expect(() => holder({ ...proveCertificate(pair, 'c'), challenge: 'd' })).toThrow('signature');
    expect(() => holder({ ...proveCertificate(pair, 'c'), certificate: 'x' })).toThrow('signature');
  });

  test('is refused from an authority that only has the same name', async () => {
    const other = await issueCertificate(await createAuthority({ commonName: 'clients', lifetimeMs }), {
      commonName: 'team-a',
      lifetimeMs,
    });
    expect(() => holder(proveCertificate(other, 'c'))).toThrow('not issued');
  });

  test('is refused once it has expired', () => {
    expect(() => holder(proveCertificate(pair, 'c'), Date.now() + 1.5 * lifetimeMs)).toThrow('expired');
  });
});

test('a challenge and a ticket each work once, and a pass until sign-out', async () => {
  const signIn = new SignIn({ clientAuthorities: async () => authority.certificate });
  const proof = proveCertificate(pair, signIn.challenge());
  const { ticket } = await signIn.ticketFor(proof);
  await expect(signIn.ticketFor(proof)).rejects.toThrow('challenge');
  const pass = signIn.passFor(ticket);
  expect(() => signIn.passFor(ticket)).toThrow('has been used');
  expect(await signIn.userOf(pass)).toEqual(user);
  signIn.signOut(pass);
  await expect(signIn.userOf(pass)).rejects.toThrow('has ended');
});

describe('permissions', () => {
  function setUp(allowed) {
    const state = { now: 0, asked: [] };
    const allows = async (_user, verb, scope) => state.asked.push(scope) && verb === 'list' && allowed.has(scope);
    const permissions = new Permissions({ allows }, () => state.now);
    return { state, grant: (scopes, verb = 'list') => permissions.grant(user, verb, () => scopes) };
  }

  test('one review is enough for a user of the whole cluster', async () => {
    const { state, grant } = setUp(new Set(['']));
    expect((await grant(['a', 'b'])).covers('b')).toBe(true);
    expect(state.asked).toEqual(['']);
  });

  test('pages that ask at once share each review', async () => {
    const { state, grant } = setUp(new Set(['a']));
    const grants = await Promise.all([grant(['a', 'b']), grant(['a', 'b'])]);
    expect(grants.map(({ covers }) => covers('a'))).toEqual([true, true]);
    expect(state.asked).toEqual(['', 'a', 'b']);
  });

  test("a user of the whole cluster does not wait for another's namespaces", async () => {
    let stalled = 0;
    const allows = ({ username }: { username: string }, _verb: string, scope: string): Promise<boolean> =>
      scope === '' ? Promise.resolve(username === 'admin') : new Promise(() => stalled++);
    const permissions = new Permissions({ allows });
    void permissions.grant(user, 'list', () => Array.from({ length: 50 }, (_, index) => `n${index}`));
    await expect.poll(() => stalled).toBeGreaterThan(0);
    expect((await permissions.grant({ username: 'admin', groups: [] }, 'list', () => [])).everywhere).toBe(true);
  });

  test('are remembered by verb, and only briefly', async () => {
    const allowed = new Set(['a']);
    const { state, grant } = setUp(allowed);
    expect(['a', 'b', ''].map((await grant(['a', 'b', ''])).covers)).toEqual([true, false, false]);
    expect((await grant(['a'], 'update')).covers('a')).toBe(false);
    allowed.delete('a');
    allowed.add('b');
    expect(['a', 'b'].map((await grant(['a', 'b'])).covers)).toEqual([true, false]);
    state.now += REVIEW_LIFE_MS;
    expect(['a', 'b'].map((await grant(['a', 'b'])).covers)).toEqual([false, true]);
  });

  test('many namespaces are asked about a few at a time, and hidden meanwhile', async () => {
    const scopes = Array.from({ length: BUDGET.unknown + 1 }, (_, index) => `n${index}`);
    const { state, grant } = setUp(new Set(scopes.slice(-1)));
    const first = await grant(scopes);
    expect([first.complete, first.covers(scopes.at(-1))]).toEqual([false, false]);
    const second = await grant(scopes);
    expect([second.complete, second.covers(scopes.at(-1))]).toEqual([true, true]);
    Object.assign(state, { now: REVIEW_LIFE_MS, asked: [] });
    await grant(scopes);
    expect(state.asked).toHaveLength(2 + BUDGET.refusals);
    await grant(['n150', ...scopes]);
    expect(state.asked).toContain('n150');
  });
});
