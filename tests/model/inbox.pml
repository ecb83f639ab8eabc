/* How a loop sleeps, is woken and shuts down: inbox.cpp, message_queue.hpp and runtime/loop/turn.cpp.
 *
 * Two threads send to one loop, a third may shut it down, a fourth may hold a loop_guard and post under it, and a timer
 * may end one sleep early. A sender claims a position in one step and stamps it in another. What runs under the inbox's
 * lock is one step.
 *
 * Checked: every accepted message runs, in the order of the positions; a guarded post is never refused; a loop that was
 * shut down terminates; nobody rings a doorbell that has been closed.
 *
 * Each WITHOUT_ macro takes one safeguard out, and ./check requires that the model then fails.
 */

#define EACH_SENDS 2
#define SLOTS 8

mtype = { started, shutdown, terminated };

/* The inbox. */
mtype state = started;
bool asleep, closed, gated;
byte ringers, guards;

/* The queue. */
byte tail, head;
bool stamped[SLOTS], drops_guard[SLOTS];

/* The driver. */
bool rung, doorbell_closed;

#ifdef WITHOUT_GATE_IN_SLEEP
#define ADJUST_GATE gated = closed || state != started
#else
#define ADJUST_GATE gated = asleep || closed || state != started
#endif

#ifdef WITHOUT_COUNTING_CLAIMS
#define IS_EMPTY (!stamped[head])
#else
#define IS_EMPTY (tail == head)
#endif

inline claim(releases_guard) {
  place = tail;
  tail++;
  drops_guard[place] = releases_guard
}

/* inbox::send. A continuation is still taken after the shutdown has begun. */
inline send(is_continuation, releases_guard) {
  if
  :: atomic { !gated -> claim(releases_guard) }; stamped[place] = true
  :: atomic {
      gated ->
      if
      :: closed || (!is_continuation && state != started) -> refused = true
      :: else ->
        claim(releases_guard);
        stamped[place] = true;
        if
        :: asleep -> asleep = false; ADJUST_GATE; ringers++; rings = true
        :: else
        fi
      fi
    }
  fi;
  if
  :: rings ->
    atomic { assert(!doorbell_closed); rung = true };
    atomic { ringers--; rings = false }
  :: else
  fi;
  place = 0
}

active [2] proctype sender() {
  bool rings, refused;
  byte place, left = EACH_SENDS;
  do
  :: left > 0 -> left--; send(false, false)
  :: break
  od
}

/* A shutdown would wake the loop and so hide a lost wake-up, which is why it may also never come. */
active proctype stopper() {
  bool rings, refused;
  byte place;
  if
  :: atomic {
      state = shutdown;
#ifndef WITHOUT_GATE_IN_SHUTDOWN
      gated = true
#endif
    };
    send(true, false)
  :: skip
  fi
}

active proctype guard_holder() {
  bool rings, refused;
  byte place;
  if
  :: atomic { !closed -> guards++ }; send(true, true); assert(!refused)
  :: skip
  fi
}

active proctype timer() {
  if
  :: rung = true
  :: skip
  fi
}

active proctype loop() {
  bool is_ending;

turn:
  rung = false; /* Polling the driver takes any ring that has come. */
  do
  :: d_step { stamped[head] -> guards = guards - drops_guard[head]; head++ }
  :: !stamped[head] -> break
  od;
  is_ending = state == shutdown && guards == 0;

  if
  :: is_ending -> /* inbox::try_close. */
    atomic {
      if
#ifndef WITHOUT_RECHECK_OF_GUARDS
      :: guards != 0 -> goto turn
#endif
#ifndef WITHOUT_RECHECK_BEFORE_CLOSING
      :: !IS_EMPTY -> goto wait_for_front
#endif
      :: else -> closed = true
      fi
    };
#ifndef WITHOUT_WAITING_FOR_RINGERS
    ringers == 0;
#endif
    atomic { doorbell_closed = true; state = terminated };
    goto done
  :: else
  fi;

  /* inbox::try_sleep. */
  atomic {
    if
#ifndef WITHOUT_RECHECK_BEFORE_SLEEPING
    :: !IS_EMPTY -> goto wait_for_front
#endif
    :: else -> asleep = true; ADJUST_GATE
    fi
  };
end_in_sleep:
  rung;
  atomic { asleep = false; ADJUST_GATE };
  goto turn;

wait_for_front:
  stamped[head];
  goto turn;

done:
  skip
}

/* Runs when nothing else can. */
active proctype verdict() {
  timeout;
  assert(head == tail);
  assert(state != shutdown)
}
