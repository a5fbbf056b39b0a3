import type { InstallNames } from '@reeve/install';
import type { KubeClient } from '@reeve/kube';
import type { RequestInspector } from '@reeve/requests';
import { messageOf } from '@reeve/runtime';

/** A fault means that work is not being done. A warning means that it is late, or soon will not be done. */
export interface Finding {
  level: 'fault' | 'warning';
  problem: string;
  advice: string;
}

export const fault = (problem: string, advice: string): Finding => ({ level: 'fault', problem, advice });
export const warning = (problem: string, advice: string): Finding => ({ level: 'warning', problem, advice });

export interface Patient {
  kube: KubeClient;
  names: InstallNames;
  /** Connects once, for every check that asks. */
  inspector(): Promise<RequestInspector>;
  /** Aborts when time is up. */
  signal: AbortSignal;
}

export interface Check {
  name: string;
  /** Yields what is wrong, and returns what it looked at. What it has yielded is reported even if it then throws. */
  run(patient: Patient): AsyncGenerator<Finding, string>;
}

export interface CheckResult {
  check: string;
  /** `unknown` when the check could not be finished, and had found no fault until then. */
  status: 'ok' | 'warning' | 'fault' | 'unknown';
  summary: string;
  findings: Finding[];
}

/** Never rejects, so that one check's trouble hides nothing that the others find. */
export async function runCheck(check: Check, patient: Patient): Promise<CheckResult> {
  const findings: Finding[] = [];
  const result = (summary: string, otherwise: CheckResult['status']): CheckResult => {
    const status = findings.some(({ level }) => level === 'fault') ? 'fault' : otherwise;
    return { check: check.name, status, summary, findings: [...findings] };
  };
  const complete = async (): Promise<CheckResult> => {
    for (const steps = check.run(patient); ;) {
      const step = await steps.next();
      if (step.done) return result(step.value, findings.length > 0 ? 'warning' : 'ok');
      findings.push(step.value);
    }
  };
  const late = new Promise<never>((_, reject) =>
    patient.signal.addEventListener('abort', () => reject(new Error('no answer in time'))),
  );
  return Promise.race([complete(), late]).catch((error: unknown) =>
    result(`could not be checked: ${messageOf(error)}`, 'unknown'),
  );
}
