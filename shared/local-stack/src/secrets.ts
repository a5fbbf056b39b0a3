import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { createAuthority, issueCertificate } from '@reeve/certificates';
import * as z from 'zod';
import { readJsonFile } from './json-file.ts';
import { LOOPBACK } from './ports.ts';
import { writePrivateJson } from './private-file.ts';

const keyPair = z.object({ certificate: z.string(), key: z.string() });
const secretsSchema = z.object({
  adminToken: z.string(),
  serviceAccountKey: z.string(),
  serverAuthority: z.string(),
  server: keyPair,
  clientAuthority: keyPair,
  natsUsers: z.array(z.object({ user: z.string(), password: z.string() })),
});

export type Secrets = z.infer<typeof secretsSchema>;

const lifetimeMs = 10 * 365 * 24 * 3_600_000;

/** The secrets kept in a stack's data folder. Creates them on first use, and adds a password for each new NATS user. */
export async function loadSecrets(dataDir: string, natsUsers: string[]): Promise<Secrets> {
  const file = path.join(dataDir, 'secrets.json');
  const secrets = existsSync(file)
    ? await readJsonFile(file, secretsSchema, "a stack's secrets (remove it to get new ones)")
    : await createSecrets();
  const newUsers = natsUsers.filter((user) => !secrets.natsUsers.some((known) => known.user === user));
  secrets.natsUsers.push(...newUsers.map((user) => ({ user, password: randomToken() })));
  writePrivateJson(file, secrets);
  return secrets;
}

async function createSecrets(): Promise<Secrets> {
  const serverAuthority = await createAuthority({ commonName: 'reeve-dev-server-ca', lifetimeMs });
  const names = { commonName: 'kube-apiserver', dnsNames: ['localhost'], ipAddresses: [LOOPBACK] };
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return {
    adminToken: randomToken(),
    serviceAccountKey: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
    serverAuthority: serverAuthority.certificate,
    server: await issueCertificate(serverAuthority, { ...names, lifetimeMs }),
    clientAuthority: await createAuthority({ commonName: 'reeve-dev-client-ca', lifetimeMs }),
    natsUsers: [],
  };
}

export function randomToken(): string {
  return randomBytes(24).toString('hex');
}
