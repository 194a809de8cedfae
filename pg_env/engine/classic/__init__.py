"""The Recharged and deluxe rules, with their expansion maps and promo cards."""
