import { isSignedBy } from '@reeve/certificates';
import { advisoryRegistrationRef } from '@reeve/install';
import * as z from 'zod';
import { fault, warning, type Check } from '../check.ts';
import { readLeases } from '../leases.ts';
import { readCertificate } from '../secret-certificate.ts';

const webhooksSchema = z
  .array(z.object({ failurePolicy: z.string(), clientConfig: z.object({ caBundle: z.string().default('') }) }))
  .default([]);

/** The API server ignores this webhook's failures, so nothing else shows that its warnings have stopped. */
export const advisory: Check = {
  name: 'advisory',
  async *run(patient) {
    const { kube, names } = patient;
    const registration = await kube.get(advisoryRegistrationRef(names));
    if (!registration) return 'the advisory webhook is off';
    const seeThatItRuns = `see that it runs (kubectl -n ${names.namespace} get pods), and what its log says`;
    const [leases, serving] = await Promise.all([
      readLeases(patient),
      readCertificate(patient, names.advisory.secrets.certificate),
    ]);
    if (!leases.get(names.advisory.lease)?.alive)
      yield warning('the advisory webhook is registered, and no replica of it runs', seeThatItRuns);
    if (!serving || Date.parse(serving.validTo) < Date.now())
      yield warning('its certificate is missing or has expired', seeThatItRuns);
    for (const { failurePolicy, clientConfig } of webhooksSchema.parse(registration.webhooks)) {
      if (failurePolicy !== 'Ignore')
        yield fault(
          `its failurePolicy is ${failurePolicy}, so it can hold requests up`,
          `${seeThatItRuns}: it puts Ignore back`,
        );
      if (serving && !isSignedBy(serving.toString(), Buffer.from(clientConfig.caBundle, 'base64').toString()))
        yield warning('its registration does not trust its certificate, so it gives no warnings', seeThatItRuns);
    }
    return 'the advisory webhook is registered';
  },
};
