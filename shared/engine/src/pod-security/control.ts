import type { PodSecurityExclusion } from '@reeve/api';
import type { Search, Violation } from './searches.ts';

/** One check of the Pod Security Standards. Its texts are those of Kyverno's messages and reports. */
export interface Control {
  id: string;
  /** By which an exclusion names it. A control without one cannot be excluded. */
  name?: PodSecurityExclusion['controlName'];
  reason: string | ((violations: readonly Violation[]) => string);
  searches: readonly Search[];
  /** Whether a report lists the images of the containers at fault, for the first search that finds any. */
  listsImages?: true;
  /** Whether a later search runs only if the earlier ones found nothing. */
  stopsEarly?: true;
}
