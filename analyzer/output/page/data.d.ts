// What cganalyze writes into the page: for each name in Sections, any number of JSON elements.

interface Sections {
  overview: [Overview];
  traces: Trace[];
  notes: string[];
  profile: Profile;
  frames: [name: string, origin: string, kind: FrameKind][];
  cgroups: CgroupRow[];
  neighbours: NeighbourRow[];
  accountNotes: string[];
}

interface Overview {
  /** In seconds since 1970, or 0 if unknown. All other times are nanoseconds. */
  start: number;
  duration: number;
  /** "off-cpu", "wall", or empty for the first event. */
  opensAt: string;
}

interface Trace {
  name: string;
  hostname: string;
  kernel: string;
  command: string;
}

interface Profile {
  event: string;
  isTime: boolean;
  /** It is wall time, and each group has a state. */
  hasStates: boolean;
  samples: number;
  /** The weight after and before the filters, and that of the idle task, which is in neither. */
  kept: number;
  all: number;
  idle: number;
  notes: string[];
  groups: Group[];
}

/** The stacks that have the same sort key values. A frame is an index into `frames`. */
interface Group {
  levels: number[];
  state: string;
  /**
   * For each stack: its weight; how many frames, from the root, it shares with the one before; how
   * many it adds; and those.
   */
  stacks: number[];
}

type FrameKind = "group" | "user" | "kernel" | "jit" | "inlined" | "unnamed";

interface Frame {
  name: string;
  /** Its binary, or for a group its sort key. */
  origin: string;
  kind: FrameKind;
}

/** Its descendants follow it, and it includes them. */
interface CgroupRow {
  label: string;
  depth: number;
  cpu: number;
  runnable: number;
  throttled: number;
  switches: number;
}

interface NeighbourRow {
  victim: string;
  culprit: string;
  /** Among the victim's culprits, from 0. */
  rank: number;
  wait: number;
  victimWait: number;
}
