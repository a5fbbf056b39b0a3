import type { JSX } from 'preact';

const PATHS = {
  overview: 'M2 10h4l2.5-6 3 12 2.5-6h4',
  requests: 'M7 5h10M7 10h10M7 15h10M3 5h.1M3 10h.1M3 15h.1',
  policies: 'M10 2.5 16 5v4.5c0 4-2.5 6.5-6 8-3.5-1.5-6-4-6-8V5zM7.5 10l2 2 3-4',
  workers: 'M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.1M6 14h.1',
  machines: 'M2.5 3h6v5h-6zM11.5 12h6v5h-6zM8.5 5.5h6V12M5.5 8v6.5h6',
  results: 'M5 2.5h10v15H5zM7.5 7l1.5 1.5L12 5.5M7.5 12h5M7.5 14.5h3',
  constraints: 'M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15M6.5 10h7',
  search: 'M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M13 13l4 4',
  retry: 'M16 10a6 6 0 1 1-2-4.5L16 7.5M16 3.5v4h-4',
  close: 'M5 5l10 10M15 5 5 15',
  theme: 'M16.5 11.5a7 7 0 1 1-8-8 5.5 5.5 0 0 0 8 8',
  leave: 'M8 3.5H4v13h4M13 6.5l3.5 3.5-3.5 3.5M16.5 10H8',
};

export function Icon({ name }: { name: keyof typeof PATHS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
