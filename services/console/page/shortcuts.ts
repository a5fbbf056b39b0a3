import { goTo, route, VIEWS } from './route.ts';

function moveFocus(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')];
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

function retry(): void {
  const place = document.querySelector('.detail') ?? document.activeElement?.closest('tr');
  place?.querySelector<HTMLElement>('[data-retry]')?.click();
}

function search(): void {
  if (route.value.view !== 'requests') goTo({ view: 'requests' });
  // The box exists once the view has rendered, which is before the next task.
  queueMicrotask(() => document.getElementById('search')?.focus());
}

const ACTIONS = new Map<string, () => void>([
  ['/', search],
  ['j', () => moveFocus(1)],
  ['k', () => moveFocus(-1)],
  ['r', retry],
  ['Escape', () => route.value.request && goTo({ ...route.value, request: undefined })],
  ...VIEWS.map((view, index): [string, () => void] => [String(index + 1), () => goTo({ view })]),
]);

export function onShortcut(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === 'Escape' || event.key === 'Enter') {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const action = ACTIONS.get(event.key);
  if (action) event.preventDefault();
  action?.();
}
