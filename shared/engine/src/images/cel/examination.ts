import type { CelAttestation } from '@reeve/api';
import { CelError, isList, Opaque, type Value } from '@reeve/cel';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import type { Activation, Expression } from '../../cel/activation.ts';
import { withSecrets } from '../access.ts';
import { containerImages } from '../object-images.ts';
import type { DigestAnswer, RegistryAccess, SignatureQuestion } from '../registry.ts';
import { CONTAINER_LISTS, POD_SPECS } from '../../variables/images.ts';
import type { Attestor } from './attestors.ts';

/** What an ImageValidatingPolicy declares. */
export interface ImagePlan {
  policyVersion: string;
  access: RegistryAccess;
  covers: (reference: string) => boolean;
  extractors: ReadonlyMap<string, Expression>;
  attestors: ReadonlyMap<string, Attestor>;
  attestations: ReadonlyMap<string, CelAttestation>;
}

const ATTESTOR = 'kyverno.attestor';

/** The short names of `cosign attest --type`. */
const PREDICATE_TYPES = new Map([
  ['custom', 'https://cosign.sigstore.dev/attestation/v1'],
  ['vuln', 'https://cosign.sigstore.dev/attestation/vuln/v1'],
  ['slsaprovenance', 'https://slsa.dev/provenance/v0.2'],
  ['slsaprovenance02', 'https://slsa.dev/provenance/v0.2'],
  ['slsaprovenance1', 'https://slsa.dev/provenance/v1'],
  ['spdx', 'https://spdx.dev/Document'],
  ['spdxjson', 'https://spdx.dev/Document'],
  ['cyclonedx', 'https://cyclonedx.org/bom'],
  ['link', 'https://in-toto.io/Link/v1'],
  ['openvex', 'https://openvex.dev/ns'],
]);

/** What one attempt at an ImageValidatingPolicy has found out about images. Its library and variables are this. */
export class Examination {
  /** For each image that was checked, whether any check succeeded. */
  readonly checked = new Map<string, boolean>();
  /** Why checks failed, since a policy's own message cannot say. */
  readonly problems = new Set<string>();
  restsOnMemory = false;
  readonly #plan: ImagePlan;
  readonly #activation: Activation;
  readonly #fresh: boolean;
  readonly #payloads = new Map<string, Json>();
  readonly #underWay = new Set<string>();
  #images: Record<string, string[]> | undefined;
  #access: RegistryAccess | undefined;

  constructor(plan: ImagePlan, activation: Activation, fresh: boolean) {
    this.#plan = plan;
    this.#activation = activation;
    this.#fresh = fresh;
  }

  get access(): RegistryAccess {
    return (this.#access ??= withSecrets(this.#plan.access, containerImages(this.#activation.input)[0]?.secrets ?? []));
  }

  /** Those that the policy is about, by the name of their list. */
  get images(): Record<string, string[]> {
    return (this.#images ??= this.#once('images', () => this.#extract()));
  }

  get attestors(): Record<string, Value> {
    return Object.fromEntries([...this.#plan.attestors.keys()].map((name) => [name, new Opaque(ATTESTOR, name)]));
  }

  get attestations(): Record<string, string> {
    return Object.fromEntries([...this.#plan.attestations.keys()].map((name) => [name, name]));
  }

  digestOf(image: string): DigestAnswer {
    const [, digest] = image.split('@');
    return digest ? { digest } : this.#activation.cluster.digestOf(image, this.access);
  }

  /** How many of the attestors have signed the image or, with `attestationName`, that attestation of it. */
  count(image: string, attestors: readonly Value[], attestationName?: string): number {
    if (!this.#plan.covers(image)) return 0;
    const attestation = attestationName === undefined ? undefined : this.#attestation(attestationName);
    const resolved = this.digestOf(image);
    if ('problem' in resolved) throw new CelError(`failed to get imagedata: ${resolved.problem}`);
    const names = [...new Set(attestors.map((each) => this.#nameOf(each)))];
    const asked = names.flatMap((name) => {
      const question = this.#questionFor(name, { image, ...resolved }, attestation);
      return question ? { name, question } : [];
    });
    const answers = this.#activation.cluster.verifyAll(asked.map(({ question }) => question));
    const verified = answers.filter((answer, i) => {
      this.restsOnMemory ||= answer.remembered === true;
      const statement = 'problem' in answer ? undefined : answer.statements.at(-1);
      if (statement && attestation)
        this.#payloads.set(`${image} ${attestation.name}`, payloadOf(statement, attestation));
      if (statement ?? (!attestation && !('problem' in answer))) return true;
      const reason =
        'problem' in answer ? answer.problem : `required predicate type ${asked[i]?.question.attestation} not found`;
      this.problems.add(`${image}, attestor ${asked[i]?.name}: ${reason}`);
      return false;
    }).length;
    if (names.length > 0) this.checked.set(image, verified > 0 || this.checked.get(image) === true);
    return verified;
  }

  payload(image: string, attestationName: string): Json {
    const payload = this.#payloads.get(`${image} ${this.#attestation(attestationName).name}`);
    if (payload !== undefined) return payload;
    throw new CelError(`failed to get payload: the attestation ${attestationName} of ${image} has not been verified`);
  }

  #questionFor(
    name: string,
    about: { image: string; digest: string },
    attestation?: CelAttestation,
  ): SignatureQuestion | undefined {
    const attestor = this.#plan.attestors.get(name);
    const signer = attestor && this.#once(`attestors.${name}`, () => attestor.signer(this.#activation));
    if (!signer) return void this.problems.add(`attestor ${name}: its Secret does not exist, or has no cosign.pub`);
    const { intoto, referrer } = attestation ?? {};
    const type =
      signer.type === 'notary' ? referrer?.type : intoto && (PREDICATE_TYPES.get(intoto.type) ?? intoto.type);
    if (attestation && !type && signer.type === 'notary')
      throw new CelError('notary verifier only supports oci 1.1 referrers as attestations');
    if (attestation && !type)
      return void this.problems.add(`attestor ${name}: cosign verifies only intoto attestations`);
    const access = withSecrets(this.access, attestor.pullSecrets);
    return { ...about, signer, attestation: type, access, policyVersion: this.#plan.policyVersion, fresh: this.#fresh };
  }

  #nameOf(attestor: Value): string {
    if (attestor instanceof Opaque && attestor.typeName === ATTESTOR) return attestor.value as string;
    throw new CelError("an attestor must be one of the policy's, such as attestors.NAME");
  }

  #attestation(name: string): CelAttestation {
    const attestation = this.#plan.attestations.get(name);
    if (!attestation) throw new CelError(`attestation not found in policy: ${name}`);
    return attestation;
  }

  #extract(): Record<string, string[]> {
    const { input } = this.#activation;
    const lists = POD_SPECS.has(input.resource.kind) ? CONTAINER_LISTS : [];
    const ofContainers = lists.map((list) => [list, containerImages(input, [list]).map(({ text }) => text)] as const);
    const extracted = [...this.#plan.extractors].map(([name, extract]) => {
      const images = extract(this.#activation);
      if (isList(images) && images.every((image) => typeof image === 'string')) return [name, images] as const;
      throw new CelError(`images.${name} is not a list of strings`);
    });
    return Object.fromEntries(
      [...ofContainers, ...extracted].map(([name, images]) => [name, images.filter(this.#plan.covers)]),
    );
  }

  #once<T>(name: string, compute: () => T): T {
    if (this.#underWay.has(name)) throw new CelError(`${name} depends on itself`);
    this.#underWay.add(name);
    try {
      return compute();
    } finally {
      this.#underWay.delete(name);
    }
  }
}

/** A referrer's content, or an in-toto statement. A predicate's fields show at the top too, where Kyverno's docs read them. */
function payloadOf(statement: JsonObject, { intoto }: CelAttestation): Json {
  const { predicate = null } = statement;
  return intoto ? { ...(isJsonObject(predicate) && predicate), ...statement } : predicate;
}
