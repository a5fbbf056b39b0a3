import type { X509Certificate } from 'node:crypto';
import { roughly } from '../../output.ts';
import { fault, warning, type Check, type Finding } from '../check.ts';
import { readCertificate, readWebhookAuthority } from '../secret-certificate.ts';

const SOON_MS = 30 * 24 * 3_600_000;

const remainingMs = ({ validTo }: X509Certificate): number => Date.parse(validTo) - Date.now();

function* judgeDates(what: string, certificate: X509Certificate, advice: string): Generator<Finding> {
  const left = remainingMs(certificate);
  if (left <= 0) yield fault(`${what} expired ${roughly(-left)} ago`, advice);
  else if (left < SOON_MS) yield warning(`${what} expires in ${roughly(left)}`, advice);
}

export const certificates: Check = {
  name: 'certificates',
  async *run(patient) {
    const { namespace, secrets, serviceHost, natsSecret } = patient.names;
    const renew = (name: string): string =>
      `see that admission runs, and what its log says: it renews ${name}, unless you supply the certificates`;
    const [authority, serving, natsAuthority] = await Promise.all([
      readWebhookAuthority(patient),
      readCertificate(patient, secrets.certificate),
      readCertificate(patient, natsSecret('reader'), 'ca.crt'),
    ]);
    for (const [what, name, certificate] of [
      ["the webhooks' CA", secrets.authority, authority],
      ['the serving certificate', secrets.certificate, serving],
    ] as const) {
      if (certificate) yield* judgeDates(what, certificate, renew(name));
      else yield fault(`${what} is missing or unreadable in the Secret ${namespace}/${name}`, renew(name));
    }
    if (authority && serving && !serving.verify(authority.publicKey)) {
      yield fault("the serving certificate was not signed by the webhooks' CA", renew(secrets.certificate));
    }
    if (serving && !serving.checkHost(serviceHost)) {
      yield fault(`the serving certificate is not for ${serviceHost}`, renew(secrets.certificate));
    }
    if (natsAuthority)
      yield* judgeDates("NATS's CA", natsAuthority, "issue a new one, and put it in each NATS user's Secret");
    return serving ? `the serving certificate has ${roughly(remainingMs(serving))} left` : 'no serving certificate';
  },
};
