import { describeObject, refOf, type KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { reportedStatus } from '@reeve/reports';
import type { KindTable } from '../cluster/kind-table.ts';
import { asObject, readResources } from '../files/objects.ts';
import { locate, type Expectation, type Test } from '../formats/test-file.ts';
import type { Finding } from '../run/scene.ts';
import { differenceOf } from './compare.ts';
import type { Judgement } from './row.ts';

const identityOf = ({ apiVersion, kind, metadata }: KubeObject): string =>
  [apiVersion, kind, metadata.namespace, metadata.name].join('/');

/** Holds findings against the expectations of one test. It reads each file of expected resources once. */
export class Judge {
  readonly #test: Test;
  readonly #kinds: KindTable;
  readonly #files = new Map<string, KubeObject[]>();

  constructor(test: Test, kinds: KindTable) {
    this.#test = test;
    this.#kinds = kinds;
  }

  status(expected: Expectation, finding: Finding): Judgement {
    const status = reportedStatus(finding);
    const passed = status === expected.result;
    const reason = passed ? 'Ok' : `Want ${expected.result}, got ${status}`;
    const doubt = finding.caveat && `the rule passes but did not generate everything: ${finding.caveat}`;
    return { passed, reason, message: finding.message, ...(doubt && { doubt }) };
  }

  /** A resource that the expected file leaves out is not judged at all, unless `failOnMissingResources` is set. */
  subject(expected: Expectation, finding: Finding, subject: JsonObject): Judgement {
    if (!expected.patchedResources || typeof subject.kind !== 'string') return this.status(expected, finding);
    const judgement = this.output(expected, finding, asObject(subject, `the mutated ${subject.kind}`));
    if (judgement.reason !== 'Resource error' || expected.failOnMissingResources) return judgement;
    return { passed: true, reason: 'Excluded', message: judgement.message, doubt: judgement.message };
  }

  /** `output` must equal its namesake in one of the expected files, if there are any. */
  output(expected: Expectation, finding: Finding, output: KubeObject): Judgement {
    const { patchedResources, generatedResources } = expected;
    const files = [...(patchedResources ? [patchedResources] : []), ...generatedResources];
    if (files.length === 0) return this.status(expected, finding);
    const actual = this.#kinds.place(output);
    const namesakes = files.flatMap(
      (file) => this.#read(file).find((object) => identityOf(object) === identityOf(actual)) ?? [],
    );
    const name = describeObject(refOf(actual));
    if (namesakes.length === 0) {
      return { passed: false, reason: 'Resource error', message: `${name} not found in manifest ${files.join(', ')}` };
    }
    const [diff, ...others] = namesakes.map((namesake) => differenceOf(namesake, actual));
    if (diff === undefined || others.includes(undefined)) return this.status(expected, finding);
    const cause = finding.status === 'error' ? `: ${finding.message}` : '';
    return {
      passed: false,
      reason: 'Resource diff',
      message: `${name} differs from ${files.join(', ')}${cause}`,
      diff,
    };
  }

  #read(file: string): KubeObject[] {
    let objects = this.#files.get(file);
    objects ??= readResources([locate(this.#test, file)]).map((object) => this.#kinds.place(object));
    this.#files.set(file, objects);
    return objects;
  }
}
