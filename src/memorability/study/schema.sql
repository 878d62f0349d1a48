-- The database of a study directory, format version 1. Times are seconds since 1970, in UTC.

CREATE TABLE secrets (
    study_key TEXT NOT NULL,   -- names the study in a browser's storage
    preview_key TEXT NOT NULL  -- the token of the preview link
) STRICT;

CREATE TABLE sequences (
    id INTEGER PRIMARY KEY
) STRICT;

CREATE TABLE trials (
    sequence INTEGER NOT NULL REFERENCES sequences,
    visit INTEGER NOT NULL,     -- 1, or 2 for the long-term visit
    position INTEGER NOT NULL,  -- from 0
    item INTEGER NOT NULL,      -- an index into the manifest's items, followed by its fillers
    role TEXT NOT NULL,         -- first, repeat, filler or vigilance
    first_visit INTEGER,        -- with first_position, the earlier showing of a repeated item
    first_position INTEGER,
    PRIMARY KEY (sequence, visit, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE participants (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,  -- the recruiter's id, or a generated one
    platform TEXT NOT NULL,                    -- prolific, sona, mturk or link
    token_hash TEXT NOT NULL UNIQUE,           -- SHA-256 of the secret that the browser holds
    sequence INTEGER NOT NULL REFERENCES sequences
) STRICT;

CREATE TABLE visits (
    participant INTEGER NOT NULL REFERENCES participants,
    visit INTEGER NOT NULL,
    recruiter_ids TEXT NOT NULL,  -- JSON, such as Prolific's STUDY_ID and SESSION_ID
    completion_code TEXT NOT NULL,
    started_at REAL NOT NULL,     -- on the first visit, the time of consent
    active_at REAL NOT NULL,
    finished_at REAL,
    has_passed INTEGER,           -- used only to assign a failed visit's sequence again
    PRIMARY KEY (participant, visit)
) STRICT, WITHOUT ROWID;

CREATE TABLE responses (
    participant INTEGER NOT NULL,
    visit INTEGER NOT NULL,
    position INTEGER NOT NULL,
    playback TEXT NOT NULL,  -- ok, stalled, hidden, error or interrupted
    response_time_ms REAL,   -- from the first painted frame; NULL if nothing was pressed
    input TEXT,              -- key or pointer
    shown_at REAL NOT NULL,  -- by the participant's clock
    received_at REAL NOT NULL,
    PRIMARY KEY (participant, visit, position),
    FOREIGN KEY (participant, visit) REFERENCES visits
) STRICT, WITHOUT ROWID;

-- Every response, with its trial and with the earlier showing of a repeated item.
CREATE VIEW log AS
SELECT
    participants.id AS participant,
    participants.name,
    responses.visit,
    responses.position,
    trials.item,
    trials.role,
    iif(trials.first_visit = trials.visit, trials.position - trials.first_position - 1, NULL) AS lag,
    responses.playback,
    responses.response_time_ms,
    responses.input,
    first.playback AS first_playback,
    -- Between visits the device may change, so the server's clock is used.
    iif(
        first.visit = responses.visit,
        responses.shown_at - first.shown_at,
        responses.received_at - first.received_at
    ) AS delay_s
FROM responses
JOIN participants ON participants.id = responses.participant
JOIN trials
    ON (trials.sequence, trials.visit, trials.position)
    = (participants.sequence, responses.visit, responses.position)
LEFT JOIN responses AS first
    ON (first.participant, first.visit, first.position)
    = (responses.participant, trials.first_visit, trials.first_position);
