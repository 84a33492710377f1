//! A move splits no session, and shows none to anybody new.
