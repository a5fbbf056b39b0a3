import { CelError, hostFn, type Environment, type Value } from '@reeve/cel';
import type { Activation } from '../../cel/activation.ts';
import { policyEnvironment } from '../../cel/environments.ts';
import { decoded } from '../../cel/libraries/decoded.ts';
import { lookingUp } from '../../cel/libraries/host.ts';
import { metadataOf } from '../../cel/libraries/image.ts';
import type { Examination } from './examination.ts';

export function examinationOf({ examination }: Activation): Examination {
  if (!examination) throw new CelError('only an ImageValidatingPolicy can verify images');
  return examination;
}

const FAILURE = 'failed to verify image';

const functions = [
  hostFn<Activation>('verifyImageSignatures(string, list<dyn>): int', (host, image: string, attestors: Value[]) =>
    lookingUp(FAILURE, () => examinationOf(host).count(image, attestors)),
  ),
  hostFn<Activation>(
    'verifyAttestationSignatures(string, string, list<dyn>): int',
    (host, image: string, attestation: string, attestors: Value[]) =>
      lookingUp(FAILURE, () => examinationOf(host).count(image, attestors, attestation)),
  ),
  hostFn<Activation>('extractPayload(string, string): dyn', (host, image: string, attestation: string) =>
    decoded(examinationOf(host).payload(image, attestation)),
  ),
  hostFn<Activation>('getImageData(string): dyn', (host, image: string) =>
    lookingUp('failed to get imagedata', () => metadataOf(host, image)),
  ),
];

const variables = {
  images: 'map<string, list<string>>',
  attestors: 'map<string, dyn>',
  attestations: 'map<string, string>',
};

/** A policy's environment, with what an ImageValidatingPolicy has besides. */
export function imageEnvironment(home: string | undefined): Environment<Activation> {
  return policyEnvironment(home).extend<Activation>({ variables, functions });
}
