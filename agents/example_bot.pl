# A bot to copy, in Perl. Enter it with: pg-env tournament "exec:perl agents/example_bot.pl" random
use strict;
use warnings;
use JSON::PP;

$| = 1;    # An answer must not wait in a buffer.

while (my $line = <STDIN>) {
    my $message = decode_json($line);
    if ($message->{type} eq "hello") {
        print encode_json({protocol => 1}), "\n";
    } elsif ($message->{type} eq "move") {
        print encode_json({move => choose($message)}), "\n";
    }
}

# It never bids against anyone, keeps some money back, and otherwise does whatever it can.
sub choose {
    my ($message) = @_;
    my @moves = @{$message->{legal_moves}};
    my $position = $message->{snapshot};
    my $is_poor = $position->{money}[$message->{seat}] < 20;
    my $holds_back = $position->{decision} eq "bid" || ($is_poor && $position->{phase} ne "bureaucracy");
    return "pass" if $holds_back && grep { $_ eq "pass" } @moves;
    return (grep({ $_ ne "pass" } @moves), "pass")[0];
}
