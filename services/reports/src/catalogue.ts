import type { CompiledException, CompiledPolicy, Rule } from '@reeve/engine';
import { isJsonObject } from '@reeve/json';
import { isClassic, readsRequest, runsWithoutRequest, type StoredPolicy } from '@reeve/policies';
import { isScanned, matchFingerprintOf, reportedPolicyOf, reportingTypeOf, type PolicyVersion } from '@reeve/reporting';
import { keyOfRule } from '@reeve/reports';
import type { Settings } from './settings.ts';

/** A policy, with those of its rules that scans run. */
export interface ScannedPolicy {
  policy: CompiledPolicy;
  /** Absent for Kubernetes' own kinds. */
  stored?: StoredPolicy;
  rules: readonly Rule[];
}

/** The rules behind one of a report's keys. */
export interface Origin {
  policy: CompiledPolicy;
  rules: Rule[];
  /** Changes when their match does. */
  fingerprint: string;
  /** Those of which a scan says all that admission could. */
  leftToScans: Rule[];
}

export interface CatalogueSources {
  stored: readonly StoredPolicy[];
  native: readonly CompiledPolicy[];
  exceptions: readonly CompiledException[];
  settings: Pick<Settings, 'enableReporting' | 'backgroundScan'>;
}

function needsNoRequest({ policy, stored }: ScannedPolicy, rule: Rule): boolean {
  if (!isClassic(policy.ref)) return !readsRequest(rule);
  const webhook = stored?.spec.webhookConfiguration;
  return runsWithoutRequest(rule) && !(isJsonObject(webhook) && webhook.matchConditions);
}

/** What is reported on, at one moment. */
export class Catalogue {
  readonly scanned: ScannedPolicy[] = [];
  /** Also those that are not reported on. */
  readonly stored: readonly StoredPolicy[];
  /** Those that scans honour. */
  readonly exceptions: readonly CompiledException[];
  readonly #origins = new Map<string, Origin>();
  /** By UID, and also of the policies that are not reported on. */
  readonly #generations = new Map<string, number>();

  constructor({ stored, native, exceptions, settings }: CatalogueSources) {
    this.stored = stored;
    this.exceptions = exceptions.filter(({ background }) => background);
    for (const each of stored) {
      this.#generations.set(each.uid, each.generation);
      const policy = reportedPolicyOf(each);
      if (policy) this.#add(policy, each, settings);
    }
    for (const policy of native) this.#add(policy, undefined, settings);
  }

  /** `undefined` when the rule is gone, or is not reported on. */
  originOf(key: string): Origin | undefined {
    return this.#origins.get(key);
  }

  /** False for a policy that has gone, and for a version of one that the watch has yet to bring. */
  hasSeen({ uid, generation }: PolicyVersion): boolean {
    return (this.#generations.get(uid) ?? -1) >= generation;
  }

  #add(policy: CompiledPolicy, stored: StoredPolicy | undefined, settings: CatalogueSources['settings']): void {
    const reported = policy.rules.filter((rule) =>
      settings.enableReporting.some((type) => type === reportingTypeOf(rule)),
    );
    const rules = settings.backgroundScan ? reported.filter((rule) => isScanned(policy, rule)) : [];
    const scanned = { policy, stored, rules };
    if (rules.length > 0) this.scanned.push(scanned);
    for (const rule of reported) {
      const key = keyOfRule(policy, rule);
      const fingerprint = matchFingerprintOf(policy, rule);
      const origin = this.#origins.get(key) ?? { policy, rules: [], fingerprint, leftToScans: [] };
      origin.rules.push(rule);
      if (rules.includes(rule) && needsNoRequest(scanned, rule)) origin.leftToScans.push(rule);
      this.#origins.set(key, origin);
    }
  }
}
