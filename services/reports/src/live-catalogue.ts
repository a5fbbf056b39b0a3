import { jsonEquals } from '@reeve/json';
import type { PolicyCache } from '@reeve/policies';
import { Wakeup } from '@reeve/runtime';
import { Catalogue, type CatalogueSources } from './catalogue.ts';
import type { NativePolicies } from './native-policies.ts';

/** The catalogue as it is now. It is made again when it is next asked for, so a burst of changes costs one. */
export class LiveCatalogue {
  readonly changed = new Wakeup();
  readonly #build: () => Catalogue;
  #current: Catalogue | undefined;

  constructor(
    policies: PolicyCache,
    native: Pick<NativePolicies, 'all' | 'onChange'>,
    settings: CatalogueSources['settings'],
    signal: AbortSignal,
  ) {
    this.#build = () =>
      new Catalogue({ stored: policies.all(), native: native.all(), exceptions: policies.exceptions, settings });
    native.onChange = () => this.expire();
    policies.subscribeToExceptions(() => this.expire(), signal);
    policies.subscribe((current, previous) => {
      if (current?.compiled !== previous?.compiled || !jsonEquals(current?.labels, previous?.labels)) this.expire();
    }, signal);
  }

  get current(): Catalogue {
    return (this.#current ??= this.#build());
  }

  /** Whether `catalogue` is still the one, without making its successor. */
  is(catalogue: Catalogue | undefined): boolean {
    return catalogue !== undefined && catalogue === this.#current;
  }

  expire(): void {
    this.#current = undefined;
    this.changed.notify();
  }
}
