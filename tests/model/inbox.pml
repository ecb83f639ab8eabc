/* How a loop sleeps, is woken and shuts down: runtime/core/inbox.cpp, lane.hpp and runtime/loop/turn.cpp.
 *
 * Two threads send to one loop, a third may shut it down, and a timer may end one sleep early. The first sender may get
 * a lane at any message. Its stores to the lane pass through a store buffer, so its loads can overtake them, which is
 * the reordering that the loop's fence is there for. What runs under the inbox's lock is one step.
 *
 * Checked: every accepted message runs once, and in its sender's order; a loop that was shut down terminates; nobody
 * rings a doorbell that has been closed.
 *
 * Each WITHOUT_ macro takes one safeguard out, and ./check requires that the model then fails.
 */

#define STREAMER 0
#define PLAIN 1
#define STOPPER 2
#define ATTACH 3 /* In place of a sender: the message that tells the loop of the lane. */

#ifndef STREAMED
#define STREAMED 3
#endif
#define PLAIN_SENT 1

mtype = { started, shutdown, terminated, set_busy, clear_busy, publish, set_closed };

/* The inbox. */
mtype state = started;
bool asleep, closed;
byte ringers;
chan shared = [8] of { byte, byte };

/* The lane. `attached` is set by the sender, and `listed` once the loop has heard of it. */
bool open, busy, attached, listed;
chan lane = [STREAMED] of { byte };
chan store_buffer = [4] of { mtype, byte };

/* The driver. */
bool rung, doorbell_closed;

byte accepted[3], ran[3];

#define HAS_MESSAGES (len(shared) > 0 || (listed && len(lane) > 0))

/* The streamer's own load of `open` sees its own buffered store. */
#define SEES_OPEN (open && !(store_buffer ?? [set_closed, _]))

hidden mtype stored;
hidden byte stored_number;

inline commit_one_store() {
  store_buffer ? stored, stored_number;
  if
  :: stored == set_busy -> busy = true
  :: stored == clear_busy -> busy = false
  :: stored == set_closed -> open = false
  :: stored == publish -> lane ! stored_number
  fi
}

inline commit_all_stores() {
  do
  :: len(store_buffer) > 0 -> commit_one_store()
  :: else -> break
  od;
  skip
}

active proctype memory() {
end:
  do
  :: d_step { len(store_buffer) > 0 -> commit_one_store() }
  od
}

/* inbox::send. A poke is still taken after the shutdown has begun. */
inline send(who) {
  atomic {
    if
    :: who == STREAMER -> commit_all_stores() /* Taking the lock does that. */
    :: else
    fi;
    if
    :: closed || (who != STOPPER && state != started)
    :: else ->
      shared ! who, accepted[who];
      accepted[who]++;
      if
      :: asleep -> asleep = false; ringers++; rings = true
      :: !asleep && who == STREAMER && !attached -> attached = true; open = true; shared ! ATTACH, 0
      :: !asleep
      fi
    fi
  };
  if
  :: rings ->
    atomic { assert(!doorbell_closed); rung = true };
    atomic { ringers--; rings = false }
  :: else
  fi
}

/* lane::try_push, and then the shared queue. */
active proctype streamer() {
  bool rings, pushed;
  byte left = STREAMED;
  do
  :: left > 0 ->
    atomic { left--; store_buffer ! set_busy, 0 };
    pushed = SEES_OPEN;
    pushed = pushed && state == started;
    if
    :: atomic { pushed -> store_buffer ! publish, accepted[STREAMER]; accepted[STREAMER]++ }
    :: pushed -> /* No memory for another chunk. */
#ifndef WITHOUT_CLOSING_A_FULL_LANE
      store_buffer ! set_closed, 0;
#endif
      pushed = false
    :: !pushed
    fi;
    store_buffer ! clear_busy, 0;
    if
    :: pushed -> pushed = false
    :: else -> send(STREAMER)
    fi
  :: break
  od;
  if
  :: store_buffer ! set_closed, 0 /* The thread ends. */
  :: skip
  fi
}

active proctype plain_sender() {
  bool rings;
  byte left = PLAIN_SENT;
  do
  :: left > 0 -> left--; send(PLAIN)
  :: break
  od
}

/* A shutdown would wake the loop and so hide a lost wake-up, which is why it may also never come. */
active proctype stopper() {
  bool rings;
  if
  :: state = shutdown; send(STOPPER)
  :: skip
  fi
}

active proctype timer() {
  if
  :: rung = true
  :: skip
  fi
}

inline run_message(who, which) {
  assert(which == ran[who]);
  ran[who]++
}

/* lane::exhausted makes its three loads one after the other. */
inline detach_if_exhausted() {
  if
  :: listed && !open ->
    if
#ifndef WITHOUT_BUSY_FLAG
    :: busy
#endif
    :: else ->
      if
      :: len(lane) == 0 -> atomic { listed = false; attached = false }
      :: else
      fi
    fi
  :: else
  fi
}

/* inbox::close_lanes. */
inline close_lanes() {
  if
  :: HAS_MESSAGES -> lanes_closed = false
  :: else ->
    if
    :: listed && open ->
      open = false;
#ifndef WITHOUT_FENCE
      d_step { commit_all_stores() }
#endif
    :: else
    fi;
    detach_if_exhausted();
    lanes_closed = !listed
  fi
}

active proctype loop() {
  byte in_shared, in_lane, sender, number;
  bool saw_shutdown, lanes_closed;

turn:
  rung = false; /* Polling the driver takes any ring that has come. */

  /* One round of executor::run. The shared queue is counted first, and read last. */
  in_shared = len(shared);
  in_lane = (listed -> len(lane) : 0);
  detach_if_exhausted();
  do
  :: d_step { in_lane > 0 -> in_lane--; lane ? number; run_message(STREAMER, number); number = 0 }
  :: d_step {
      in_lane == 0 && in_shared > 0 ->
      in_shared--;
      shared ? sender, number;
      if
      :: sender == ATTACH ->
        listed = true;
#ifndef WITHOUT_DROPPING_SNAPSHOT
        in_shared = 0
#endif
      :: else -> run_message(sender, number)
      fi;
      sender = 0;
      number = 0
    }
  :: in_lane == 0 && in_shared == 0 -> break
  od;

  saw_shutdown = state == shutdown;
  if
  :: HAS_MESSAGES -> goto turn
  :: else
  fi;
  if
  :: !saw_shutdown -> goto try_sleep
  :: else
  fi;

  /* inbox::try_close. */
  close_lanes();
  atomic {
    if
    :: !lanes_closed -> goto not_closed
#ifndef WITHOUT_RECHECK_BEFORE_CLOSING
    :: len(shared) > 0 -> goto not_closed
#endif
    :: else -> closed = true
    fi
  };
#ifndef WITHOUT_WAITING_FOR_RINGERS
  ringers == 0;
#endif
  atomic { doorbell_closed = true; state = terminated };
  goto done;

not_closed:
#ifndef WITHOUT_STAYING_AWAKE_TO_CLOSE
  goto turn;
#endif

try_sleep:
  close_lanes();
  atomic {
    if
    :: !lanes_closed -> goto turn
#ifndef WITHOUT_RECHECK_BEFORE_SLEEPING
    :: len(shared) > 0 -> goto turn
#endif
    :: else -> asleep = true
    fi
  };
end_in_sleep:
  rung;
  asleep = false;
  goto turn;

done:
  skip
}

/* Runs when nothing else can. */
active proctype verdict() {
  timeout;
  assert(ran[STREAMER] == accepted[STREAMER] && ran[PLAIN] == accepted[PLAIN] && ran[STOPPER] == accepted[STOPPER]);
  assert(state != shutdown)
}
