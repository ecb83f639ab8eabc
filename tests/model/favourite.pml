/* How the inbox gives its queue to a favourite and takes it back: inbox.hpp. inbox.pml has the rest.
 *
 * One loop may become the favourite at any send. A rival sends too, and the receiver reads and sleeps. Steps happen in
 * the order written, which is what `fence_all_threads` gives the real code.
 *
 * Checked: no two messages get one position, and none is left unread.
 */

#define EACH_SENDS 3
#define SLOTS 7

bool locked, gated, asleep, favoured, is_sending;
byte tail, head, sent;
bool stamped[SLOTS];

#define LOCK atomic { !locked -> locked = true }
#define ADJUST_GATE gated = asleep || favoured

inline fill() {
  d_step { assert(!stamped[place]); stamped[place] = true; sent++; place = 0 }
}

inline push_through_gate() {
  place = tail;
  tail = place + 1;
  fill()
}

inline end_favour() {
  if
  :: favoured ->
    favoured = false;
#ifndef WITHOUT_WAITING_FOR_THE_FAVOURITE
    !is_sending
#endif
  :: else
  fi
}

active [2] proctype sender() {
  byte place, left = EACH_SENDS;
  bool pushed;
  do
  :: left == 0 -> break
  :: left > 0 ->
    if /* inbox::try_send. */
    :: _pid == 0 && favoured ->
      is_sending = true;
      if
#ifndef WITHOUT_RECHECK_OF_THE_FAVOUR
      :: !favoured
      :: favoured ->
#else
      :: true ->
#endif
        push_through_gate(); pushed = true
      fi;
      is_sending = false
    :: atomic { !gated -> place = tail; tail++ }; fill(); pushed = true
    :: skip /* The gate is shut, or the chunk is full. */
    fi;
    if
    :: !pushed -> /* inbox::send. */
      LOCK;
      if
      :: _pid != 0 -> end_favour(); ADJUST_GATE
      :: _pid == 0 && !gated -> favoured = true; ADJUST_GATE
      :: _pid == 0
      fi;
      if
      :: gated -> push_through_gate(); pushed = true; asleep = false; ADJUST_GATE
      :: else
      fi;
      locked = false
    :: else
    fi;
    d_step { left = left - pushed; pushed = false }
  od
}

active proctype loop() {
  do
  :: d_step { stamped[head] -> head++ }
  :: !stamped[head] -> /* inbox::try_sleep. */
    LOCK;
#ifndef WITHOUT_ENDING_THE_FAVOUR_TO_SLEEP
    if
    :: tail == head -> end_favour()
    :: else
    fi;
#endif
    gated = true;
    asleep = tail == head;
    ADJUST_GATE;
    locked = false;
end_in_sleep:
    !asleep
  od
}

/* Runs when nothing else can. */
active proctype verdict() {
  timeout;
  assert(head == sent && sent == 2 * EACH_SENDS)
}
